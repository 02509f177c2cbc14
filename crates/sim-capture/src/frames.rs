//! How frames and draws are counted.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use sim_device::Command;

/// Some frames in a row, with both ends. Frames count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frames {
    /// The first.
    pub first: u32,
    /// The last.
    pub last: u32,
}

impl Frames {
    /// Every frame.
    pub const ALL: Self = Self {
        first: 0,
        last: u32::MAX,
    };

    /// Whether a frame is among them.
    pub fn contains(self, frame: u32) -> bool {
        (self.first..=self.last).contains(&frame)
    }
}

impl FromStr for Frames {
    type Err = &'static str;

    /// Reads `3..5`, `3..`, `..5` or `3`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let end = |end: &str, open: u32| match end.trim() {
            "" if text.contains("..") => Some(open),
            number => number.parse().ok(),
        };
        let ends = end(first, 0).zip(end(last, u32::MAX));
        let (first, last) = (ends.filter(|(first, last)| first <= last))
            .ok_or("expected frames as in 3..5, 3.., ..5 or 3; they count from 0")?;
        Ok(Self { first, last })
    }
}

impl fmt::Display for Frames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            u32::MAX => write!(f, "{}..", self.first),
            last if last == self.first => write!(f, "{last}"),
            last => write!(f, "{}..{last}", self.first),
        }
    }
}

/// A place among the commands of a workload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Moment {
    /// The frame.
    pub frame: u32,
    /// How many draws and dispatches of that frame lie before it. That is the number of a draw.
    pub draw: u32,
}

impl Moment {
    /// Moves past a command.
    pub fn pass(&mut self, command: &Command) {
        match *command {
            Command::BeginFrame(frame) => *self = Self { frame, draw: 0 },
            _ => self.draw += u32::from(command.runs_shaders()),
        }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}, draw {}", self.frame, self.draw)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_includes_both_ends_and_may_be_open() {
        let read = |text: &str| text.parse().ok().map(|own: Frames| (own.first, own.last));
        let good = ["3..5", "3..", "..5", "3"].map(read);
        assert_eq!(good, [(3, 5), (3, u32::MAX), (0, 5), (3, 3)].map(Some));
        assert_eq!(["5..3", "", "a..b", "-1..2", "1..=2"].map(read), [None; 5]);
    }
}
