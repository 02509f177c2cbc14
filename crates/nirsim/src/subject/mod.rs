//! What is run: a `.shader_test` as it is, or one that is made around a bare shader.

mod feed;
mod resources;

use std::path::Path;

use anyhow::anyhow;
use driver::{Compiler, GlslOptions, LinkOptions, Options, Source, Stage};

use crate::files;
use crate::record::Attempt;
use feed::Version;

const DEFAULT_SIZE: [u32; 2] = [256, 256];

#[derive(clap::Args)]
#[command(next_help_heading = "A bare .frag or .comp")]
pub struct SubjectFlags {
    /// Set a uniform, as in t=0.5 or light=1,2,3; those that are not set are 0
    #[arg(long, value_name = "NAME=VALUE")]
    uniform: Vec<String>,
    /// The size of a fragment shader's picture [default: 256x256]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// The workgroups of a compute shader [default: 1,1,1]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_groups)]
    groups: Option<[u32; 3]>,
}

fn positive_numbers(text: &str) -> Option<Vec<u32>> {
    let number = |word: &str| word.trim().parse().ok().filter(|&number| number > 0);
    text.split(['x', ',']).map(number).collect()
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let size = positive_numbers(text).and_then(|numbers| numbers.try_into().ok());
    size.ok_or("expected a size such as 640x480")
}

fn parse_groups(text: &str) -> Result<[u32; 3], &'static str> {
    let counts = positive_numbers(text).filter(|counts| counts.len() <= 3);
    let counts = counts.ok_or("expected one to three positive numbers, as in 8,8")?;
    Ok([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1)))
}

pub struct Subject {
    /// The file as it was given.
    pub file: Source,
    /// The test, in which a line of the user's shader has the number that it has in the file.
    pub test: Source,
    /// The same test, with its sections in the order that other runners need.
    pub saved: String,
}

impl SubjectFlags {
    pub fn load(&self, path: &Path) -> Attempt<Subject> {
        let file = files::read_source(path)?;
        let has_flags = !self.uniform.is_empty() || self.size.is_some() || self.groups.is_some();
        match files::stage(&files::extension(path)) {
            Some(Stage::Vertex) => {
                Err(anyhow!("a vertex shader needs vertices: put it in a .shader_test").into())
            }
            Some(stage) => self.surround(stage, file),
            None if has_flags => Err(anyhow!(
                "--uniform, --size and --groups are for a bare .frag or .comp; a test has commands for them"
            )
            .into()),
            None => Ok(Subject {
                test: file.clone(),
                saved: file.text.clone(),
                file,
            }),
        }
    }

    fn surround(&self, stage: Stage, file: Source) -> Attempt<Subject> {
        let mut options = Options::default();
        options.skip_pass("all")?;
        let compiler = Compiler::new(options);
        let object = compiler.compile(stage, &file, &GlslOptions::default())?;
        let mut alone = LinkOptions::default();
        alone.separable = true;
        let program = compiler.link(&[&object], &alone)?;
        let interface = program.interface();

        let code = file.text.trim_start_matches('\u{feff}');
        let (version, [width, height]) = (Version::of(code), self.size.unwrap_or(DEFAULT_SIZE));
        let mut require = format!("[require]\n{}\n", version.requirement());
        // At the start of a line, a bracket would open a section.
        let shader = format!(
            "[{stage} shader]\n{}\n",
            code.trim_end().replace("\n[", "\n [")
        );
        let (mut rest, invocations, launch);
        if let Some(fragment) = &interface.fragment {
            require += &format!("SIZE {width} {height}\n");
            rest = format!(
                "\n[vertex shader]\n{}",
                feed::vertex_shader(version, &fragment.inputs)
            );
            invocations = u64::from(width) * u64::from(height);
            launch = "draw rect -1 -1 2 2".to_owned();
        } else {
            let groups @ [x, y, z] = self.groups.unwrap_or([1; 3]);
            let sizes = interface.compute.iter().flat_map(|own| own.workgroup_size);
            rest = String::new();
            invocations = sizes
                .chain(groups)
                .map(u64::from)
                .fold(1, u64::saturating_mul);
            launch = format!("compute {x} {y} {z}");
        }
        let commands = resources::commands(&interface.resources, &self.uniform, invocations)?;
        rest += &format!("\n[test]\n{commands}{launch}\n");
        Ok(Subject {
            test: Source {
                first_line: 0,
                ..Source::new(&file.name, format!("{shader}{require}{rest}"))
            },
            saved: format!("{require}\n{shader}{rest}"),
            file,
        })
    }
}
