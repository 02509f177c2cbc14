//! Ray queries: scenes, the acceleration structure that holds one, and the search through it.

mod build;
mod intersect;
mod layout;
mod query;

pub use build::{Geometry, Instance, InstanceFlags, Primitives, Scene, SceneTooLarge};
pub use query::{RayFlags, RayQueryState};
