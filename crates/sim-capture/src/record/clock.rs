//! Tells where one frame ends and the next begins.

use sim_device::Command;

/// A frame ends with a swap. In a program that has not swapped yet, it ends with the read-backs
/// that follow drawing. The next begins with the first command that draws.
#[derive(Default)]
pub(super) struct Clock {
    pub frame: u32,
    has_drawn: bool,
    has_ended: bool,
    has_swapped: bool,
}

impl Clock {
    /// Takes in a command, and says whether a new frame begins with it.
    pub fn tick(&mut self, command: &Command) -> bool {
        let swaps = matches!(command, Command::Present(_));
        // Before a read-back, a blit only resolves what is there.
        let draws = command.runs_shaders()
            || matches!(command, Command::Clear(_))
            || (self.has_swapped && matches!(command, Command::Blit(_)));
        let begins = self.has_ended && (draws || (swaps && self.has_swapped));
        if begins {
            (self.frame, self.has_drawn, self.has_ended) = (self.frame + 1, false, false);
        }
        self.has_drawn |= draws;
        self.has_swapped |= swaps;
        self.has_ended |= swaps || (command.is_output() && self.has_drawn && !self.has_swapped);
        begins
    }
}
