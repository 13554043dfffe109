//! What the Kubernetes API server does with an object, as data and small functions.

pub mod bookkeeping;
pub mod convert;
pub mod defaults;
pub mod definition;
pub mod health;
mod id;
pub mod immutable;
pub mod managed;
pub mod patch;
pub mod quantity;
pub mod range;
pub mod references;
pub mod removed;
pub mod selector;
mod shape;
mod table;
pub mod validation;
mod version;

pub use id::{Kind, ObjectId, version_in};
pub use shape::Shape;
pub use table::{Fill, is_api_term};
pub use version::Version;
