//! Tells which draws a replay has, and how their results travel, without running anything.

use std::collections::HashMap;

use serde::Serialize;
use sim_device::{Command, Resource};

use super::{Replay, Step};
use crate::entry::Entry;
use crate::{Error, Moment};

/// A draw or a dispatch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Launch {
    /// Its frame, and its number there.
    #[serde(flatten)]
    pub moment: Moment,
    /// The label of its program, or else such as `program 3`.
    pub program: String,
    /// What it may write.
    #[serde(skip)]
    pub targets: Vec<String>,
    /// Its place among the entries of the capture.
    #[serde(skip)]
    pub entry: usize,
    /// Indices into [`Replay::shaders`].
    #[serde(skip)]
    pub shaders: Vec<usize>,
}

type Names = HashMap<Resource, String>;

fn name(names: &Names, resource: Resource) -> String {
    let name = names.get(&resource).map_or("", String::as_str);
    name.replace(char::is_control, " ")
}

impl Replay {
    /// Visits each command, with the resource that it overwrites whole, and the names at that time.
    fn for_each_command(
        &self,
        mut visit: impl FnMut(Step, &Command, Option<Resource>, &Names),
    ) -> Result<(), Error> {
        let mut names = Names::new();
        self.for_each_entry(|step, entry| {
            match entry {
                Entry::Buffer { id, name, .. } => _ = names.insert(Resource::Buffer(id), name),
                Entry::Image { id, name, .. } => _ = names.insert(Resource::Image(id), name),
                Entry::Program { id, name, .. } => _ = names.insert(Resource::Program(id), name),
                Entry::Destroy(resource) => _ = names.remove(&resource),
                Entry::Run {
                    command, replaces, ..
                } => match &*command {
                    Command::Rename(resource, name) => _ = names.insert(*resource, name.clone()),
                    command => visit(step, command, replaces, &names),
                },
                Entry::Setup { .. } | Entry::Digest(_) | Entry::Failed(_) | Entry::Refused(_) => {}
            }
            Ok(())
        })
    }

    /// Visits its draws and dispatches in order. A draw with two programs is named by the one that
    /// has the shader with the index `about`, or else by the last.
    pub fn for_each_launch(
        &self,
        about: Option<usize>,
        mut visit: impl FnMut(Launch),
    ) -> Result<(), Error> {
        self.for_each_command(|step, command, _, names| {
            let shaders = |bound: &sim_device::BoundProgram| {
                let recipe = self.capture.programs.get(&bound.program);
                recipe.map_or(&[][..], |&own| &self.capture.recipes[own].shaders)
            };
            let programs = command.programs();
            let has_it = |bound: &_| about.is_some_and(|own| shaders(bound).contains(&own));
            let Some(named) = programs.iter().find(|own| has_it(own)).or(programs.last()) else {
                return;
            };
            let written = command.accesses().into_iter().filter(|own| own.writes);
            visit(Launch {
                moment: step.moment,
                program: name(names, Resource::Program(named.program)),
                targets: written.map(|own| name(names, own.resource)).collect(),
                entry: step.entry,
                shaders: programs.iter().flat_map(shaders).copied().collect(),
            });
        })
    }

    /// The images and buffers through which a launch's result can reach the last read, in order.
    /// Of several such ways it gives the first to get there.
    pub fn route(&self, launch: &Launch) -> Result<Vec<String>, Error> {
        let (mut routes, mut found) = (HashMap::<Resource, Vec<String>>::new(), Vec::new());
        self.for_each_command(|step, command, replaces, names| {
            replaces.map(|resource| routes.remove(&resource));
            let (written, read): (Vec<_>, Vec<_>) =
                (command.accesses().into_iter()).partition(|own| own.writes);
            let inherited = (read.iter().chain(&written)).find_map(|own| routes.get(&own.resource));
            let Some(route) = (step.entry == launch.entry)
                .then(Vec::new)
                .or(inherited.cloned())
            else {
                return;
            };
            for resource in written.into_iter().map(|own| own.resource) {
                let longer = || [&route[..], &[name(names, resource)]].concat();
                routes.entry(resource).or_insert_with(longer);
            }
            if command.is_output() {
                found = route;
            }
        })?;
        Ok(found)
    }
}
