mod dump;
mod kube;
mod value;
