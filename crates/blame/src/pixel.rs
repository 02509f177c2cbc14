//! The history of a pixel: each command that has touched it, back to the last that overwrote it.

use std::collections::VecDeque;

use driver::{Options, Stage};
use nir_core::Scalar;
use serde::Serialize;
use sim_capture::{Moment, Outcome, Status, Workload};
use sim_device::{Attachment, Command, Device, ImageId, Layer, Rect, Region, Resource};
use sim_runtime::{Encoding, lanes};

use crate::lines::{Invocation, invocation};
use crate::watch::{Unit, Visitor, watch};
use crate::{Pixels, Value};

/// The most commands that are kept, and the most fragments of one draw. They are the last ones.
const MAX_TOUCHES: usize = 24;
const MAX_FRAGMENTS: usize = 4;

/// The most copies that are followed back.
const MAX_COPIES: usize = 8;

/// What a command does to a pixel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "command", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// It sets it to a constant.
    Clear,
    /// It uploads it.
    Upload,
    /// It copies, resolves or filters another image.
    Copy {
        /// That image.
        from: String,
    },
    /// It runs shaders.
    Draw {
        /// Its number in its frame.
        draw: u32,
        /// The program's label or number.
        program: String,
        /// The last of its fragments at the pixel. A store to an image has none.
        fragments: Vec<Invocation>,
        /// How many draws and dispatches have run before it.
        #[serde(skip)]
        launch: usize,
    },
}

/// A command that has touched a pixel.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Touch {
    /// Its frame.
    pub frame: u32,
    /// What it does.
    #[serde(flatten)]
    pub action: Action,
    /// The image that has the pixel at that time.
    pub image: String,
    /// Where the pixel is there.
    pub pixel: [u32; 2],
    /// The channels of its first sample before the command.
    pub before: Vec<Value>,
    /// Those after it.
    pub after: Vec<Value>,
}

/// What [`history`] has found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct History {
    /// The oldest first.
    pub commands: Vec<Touch>,
    /// How many earlier ones are left out.
    pub left_out: usize,
}

/// A texel, up to the command with a number.
#[derive(Clone, Copy)]
struct Target {
    image: ImageId,
    texel: [u32; 3],
    end: usize,
}

fn texel_in(attachment: Attachment, pixel: [i32; 2]) -> [u32; 3] {
    let [x, y] = pixel;
    attachment.region(Rect::from_box([x, y, 1, 1])).offset
}

/// Finds the last picture that is read or shown, or the colours that a draw of the last frame writes.
struct Finder {
    pixel: [u32; 2],
    draw: Option<u32>,
    moment: Moment,
    count: usize,
    depth_images: Vec<ImageId>,
    target: Option<Target>,
}

impl Visitor for Finder {
    fn visit(&mut self, _: Unit) {}

    fn before(&mut self, _: &Device, command: &Command) {
        let [x, y] = self.pixel;
        let mut attachments = match command {
            Command::Draw(draw) => Some(draw.fragments.iter().map(|own| &own.output)),
            _ => None,
        }
        .into_iter()
        .flatten();
        let found = match (command, self.draw) {
            (&Command::Present(image), None) => Some((image, [x, y, 0])),
            (Command::ReadImage(own), None) if !self.depth_images.contains(&own.image) => {
                Some((own.image, [x, y, own.region.offset[2]]))
            }
            (_, wanted) => attachments.next().and_then(|output| {
                let depth = output.depth_stencil.map(|own| own.attachment.image);
                self.depth_images
                    .extend(depth.filter(|own| !self.depth_images.contains(own)));
                let first = output
                    .attachments()
                    .next()
                    .filter(|_| wanted == Some(self.moment.draw))?;
                Some((first.image, texel_in(first, [x as i32, y as i32])))
            }),
        };
        self.count += 1;
        if let Some((image, texel)) = found {
            let end = self.count;
            self.target = Some(Target { image, texel, end });
        } else if self.draw.is_some() && matches!(command, Command::BeginFrame(_)) {
            self.target = None;
        }
        self.moment.pass(command);
    }
}

/// Watches one texel.
struct Follower {
    target: Target,
    moment: Moment,
    count: usize,
    launches: usize,
    /// The command at work, if it can write the texel.
    current: Option<Touch>,
    /// While a draw is at work on the texel's layer: its pixel there, and the framebuffer's height.
    drawn: Option<([u32; 2], u32)>,
    touches: VecDeque<Touch>,
    left_out: usize,
    /// Where the oldest of the touches has copied the texel from.
    source: Option<Target>,
}

impl Follower {
    fn read(&self, device: &Device) -> Option<Vec<Value>> {
        let image = device.image(self.target.image).ok()?;
        let channels = image.format().linear().channels;
        let view = image.view().with_format(image.format().linear())?;
        let present = (view.load(self.target.texel, 0)?.into_iter().zip(channels))
            .filter(|(_, own)| own.bits > 0);
        let value = |(bits, channel): (u32, sim_runtime::Channel)| Value {
            scalar: match channel.encoding {
                Encoding::Uint => Scalar::U32,
                Encoding::Sint => Scalar::I32,
                _ => Scalar::F32,
            },
            bits: bits.into(),
        };
        Some(present.map(value).collect())
    }

    /// The image and the texel that a command makes the target's from, if it writes that.
    fn copied(&self, device: &Device, command: &Command) -> Option<(ImageId, [u32; 3])> {
        let texel @ [x, y, z] = self.target.texel;
        match command {
            Command::CopyImage(copy) => {
                let (offset, size) = (copy.offset, copy.region.size);
                let moved = |axis: usize| texel[axis] - offset[axis] + copy.region.offset[axis];
                (Region { offset, size }.contains(texel)).then(|| (copy.from, [0, 1, 2].map(moved)))
            }
            Command::Blit(blit) => {
                let pixel = [x as i32, y as i32];
                let is_there = texel_in(blit.to.attachment, pixel) == texel;
                let source = blit.source_of(pixel).filter(|_| is_there)?;
                Some((
                    blit.from.attachment.image,
                    texel_in(blit.from.attachment, source),
                ))
            }
            &Command::Shrink { from, to } => {
                let [larger, smaller] =
                    [device.shape(from).ok()?.size, device.shape(to).ok()?.size];
                let scaled = |axis: usize| [x, y, z][axis] * larger[axis] / smaller[axis];
                Some((from, [0, 1, 2].map(scaled)))
            }
            _ => None,
        }
    }

    /// What a command that writes the target's image does to it, and whether nothing of the old
    /// value is left.
    fn action(&mut self, device: &Device, command: &Command) -> Option<(Action, bool)> {
        let Target { image, texel, .. } = self.target;
        if let Some((image, texel)) = self.copied(device, command) {
            let (end, from) = (self.count - 1, device.name(Resource::Image(image)));
            (self.touches, self.left_out) = Default::default();
            self.source = Some(Target { image, texel, end });
            return Some((Action::Copy { from }, false));
        }
        if let Command::Draw(draw) = command
            && let Some(state) = &draw.fragments
        {
            let own = state.output.attachments().filter(|own| own.image == image);
            let mut pixels = own.filter_map(|own| match own.layer {
                Layer::Plane(z) => (z == texel[2]).then_some([texel[0], texel[1]]),
                Layer::Row(y) => (y == texel[1]).then_some([texel[0], 0]),
            });
            self.drawn = pixels.next().map(|pixel| (pixel, state.raster.size[1]));
        }
        match command {
            Command::Clear(clear) if clear.region.contains(texel) => Some((
                Action::Clear,
                clear.is_total(device.shape(image).ok()?.format),
            )),
            Command::WriteImage(own) if own.region.contains(texel) => Some((Action::Upload, true)),
            _ => {
                let action = Action::Draw {
                    draw: self.moment.draw,
                    program: device.name(Resource::Program(command.programs().last()?.program)),
                    fragments: Vec::new(),
                    launch: self.launches,
                };
                Some((action, false))
            }
        }
    }
}

impl Visitor for Follower {
    fn before(&mut self, device: &Device, command: &Command) {
        self.count += 1;
        let resource = Resource::Image(self.target.image);
        let writes = |own: &sim_device::Access| own.writes && own.resource == resource;
        if self.count <= self.target.end
            && command.accesses().iter().any(writes)
            && let Some(before) = self.read(device)
            && let Some((action, replaces)) = self.action(device, command)
        {
            if replaces {
                (self.touches, self.left_out, self.source) = Default::default();
            }
            self.current = Some(Touch {
                frame: self.moment.frame,
                action,
                image: device.name(resource),
                pixel: [self.target.texel[0], self.target.texel[1]],
                before,
                after: Vec::new(),
            });
        }
        self.launches += usize::from(command.runs_shaders());
        self.moment.pass(command);
    }

    fn visit(&mut self, unit: Unit) {
        let (Some(([x, y], height)), Stage::Fragment) = (self.drawn, unit.stage.stage()) else {
            return;
        };
        let Some(Action::Draw { fragments, .. }) = self.current.as_mut().map(|own| &mut own.action)
        else {
            return;
        };
        let (pixels, wave) = (Pixels::of(unit.original()), &unit.waves[0]);
        let is_flipped = unit.stage.info().origin_upper_left;
        let wanted = [
            x,
            if is_flipped {
                (height - 1).wrapping_sub(y)
            } else {
                y
            },
        ];
        for lane in lanes(wave.active & !wave.helpers) {
            if pixels.at(unit.waves, lane) == Some(wanted) {
                let own = invocation(&unit, lane);
                // The samples of one pixel are shaded alike.
                fragments.retain(|other| *other != own);
                fragments.push(own);
                fragments.drain(..fragments.len().saturating_sub(MAX_FRAGMENTS));
            }
        }
    }

    fn after(&mut self, device: &Device) {
        self.drawn = None;
        let Some(mut touch) = self.current.take() else {
            return;
        };
        touch.after = self.read(device).unwrap_or_default();
        let has_missed =
            matches!(&touch.action, Action::Draw { fragments, .. } if fragments.is_empty());
        if !has_missed || touch.before != touch.after {
            self.touches.push_back(touch);
        }
        if self.touches.len() > MAX_TOUCHES {
            self.touches.pop_front();
            (self.left_out, self.source) = (self.left_out + 1, None);
        }
    }
}

/// The history of a pixel of the last picture that a workload reads or shows. With `draw`, it is
/// that of the first attachment of the draw with that number in the last frame, up to the draw.
pub fn history(
    workload: &dyn Workload,
    options: &Options,
    pixel: [u32; 2],
    draw: Option<u32>,
) -> Result<History, Outcome> {
    let options = &mut options.clone();
    options.store_locals = true;
    let finder = Finder {
        pixel,
        draw,
        moment: Moment::default(),
        count: 0,
        depth_images: Vec::new(),
        target: None,
    };
    let (mut target, mut history) = (
        watch(workload, options, None, finder)?.1.target,
        History::default(),
    );
    if let (None, Some(draw)) = (target, draw) {
        let message = format!("the last frame has no draw {draw} that writes pixels");
        return Err(Outcome::new(Status::Error, message));
    }
    for _ in 0..=MAX_COPIES {
        let Some(own) = target else { break };
        let follower = Follower {
            target: own,
            moment: Moment::default(),
            count: 0,
            launches: 0,
            current: None,
            drawn: None,
            touches: VecDeque::new(),
            left_out: 0,
            source: None,
        };
        let (_, follower) = watch(workload, options, None, follower)?;
        history.commands.splice(..0, follower.touches);
        (history.left_out, target) = (follower.left_out, follower.source);
    }
    Ok(history)
}
