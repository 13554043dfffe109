mod controllers;
mod dump;
mod helm;
mod kube;
mod value;
