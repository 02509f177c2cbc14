//! Keeps the results of a draw or dispatch that the test repeats or clears before any probe.

use gl_stack::gl;

use crate::commands::Command;
use crate::run::{Runner, Step};
use crate::{Role, Test};

/// The most bytes of such results.
const MAX_BYTES: usize = 32 << 20;

impl Test {
    /// Whether the first command is a draw or dispatch whose results the others overwrite unprobed.
    pub(crate) fn is_overwritten(&self, commands: &[Command]) -> bool {
        let mut lines = commands.iter().map(|command| {
            let line = self.source.text[command.offset..].lines().next();
            line.unwrap_or_default().trim()
        });
        let is_launch = |line: &&str| line.starts_with("draw") || line.starts_with("compute");
        lines.next().filter(is_launch).is_some_and(|launch| {
            let mut unprobed = lines.take_while(|line| !line.contains("probe"));
            unprobed.any(|line| line == launch || line == "clear")
        })
    }
}

impl Runner<'_> {
    /// Keeps the outputs as they are after a line, unless the pipeline lets later draws build on them.
    pub fn keep_overwritten(&mut self, line: u32) -> Step {
        let mut is_read = self.targets.iter().any(|own| own.role != Role::Image);
        for capability in [gl::BLEND, gl::DEPTH_TEST, gl::STENCIL_TEST] {
            is_read |= self.gl.is_enabled(capability, None)?;
        }
        let kept = self.probed.iter().filter(|own| own.is_overwritten);
        if is_read || kept.map(|own| own.bytes.len()).sum::<usize>() > MAX_BYTES {
            return Ok(());
        }
        for mut output in self.outputs()? {
            (output.probe, output.is_overwritten) = (Some(line), true);
            self.probed.push(output);
        }
        Ok(())
    }
}
