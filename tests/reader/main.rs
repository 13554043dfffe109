//! Drives the program over each layout, container, limit and kind of damage.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod containers;
mod damage;
mod identity;
mod layouts;
mod limits;
mod objects;
mod pasted;
mod promise;
mod properties;
mod snapshots;
mod sources;
mod support;
mod unread;
