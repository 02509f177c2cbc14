//! Rewrites a shader so that it computes what the GPU of a [`Plan`] would.
//!
//! The result is ordinary IR, in which every operation is exact. So the optimizer adds no
//! difference of its own, and any engine can run it.

mod barrier;
mod domain;
mod error;
mod form;
mod index;
mod inputs;
mod lookup;
mod narrow;
mod nonfinite;
mod operation;
mod rewriter;
mod subgroup;
mod unwritten;

use std::cell::{Cell, RefCell};

use nir_builtins::{Annotation, Annotations};
use nir_core::{Diagnostic, Editor, Freedoms, Shader, Stage, Target, Variable};
use nir_link::Interface;
use nir_passes::{
    Context, INLINE_FUNCTIONS, LOWER_RETURNS, OPT_COPY_PROP, OPT_DCE, PROPAGATE_PRECISE, Pass,
    SCALARIZE, VARS_TO_SSA,
};

use crate::mailbox::Note;
use crate::plan::{Plan, Site, Sites, Way};
use operation::Operation;
use rewriter::Rewriter;

/// Asks for the operands at a site.
#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pub site: Site,
    /// A pixel, and the height of its picture.
    pub pixel: Option<([u32; 2], u32)>,
}

/// What the rewriting has found and done.
#[derive(Debug, Default)]
pub(crate) struct Log {
    /// Every site, if the plan is the reference.
    pub sites: Sites,
    pub notes: Vec<Note>,
    /// What the loops that fill large variables may add to the steps of a shader.
    pub extra_steps: u64,
}

/// What all functions of a shader are rewritten with.
struct Job<'a> {
    plan: &'a Plan,
    probe: Option<&'a Probe>,
    interface: &'a Interface,
    stage: Stage,
    frag_coord: Option<Variable>,
    /// A private float that is 1 once the invocation has discarded.
    discarded: Option<Variable>,
    /// The size that the plan has for the subgroups of the whole shader.
    subgroup_size: Cell<Option<u8>>,
    log: &'a RefCell<Log>,
}

impl Job<'_> {
    fn is_census(&self) -> bool {
        self.plan.is_reference()
    }
}

fn run_passes(shader: &mut Shader, passes: &[&Pass]) -> Result<(), Diagnostic> {
    let mut context = Context::new(Target::IEEE);
    (passes.iter()).try_for_each(|pass| pass.run(shader, &mut context).map(drop))
}

/// Of two variations of one value, the one that is made first is applied last.
fn rewrite_function(editor: &mut Editor, job: &Job, annotations: &[Annotation]) {
    let insts: Vec<_> = editor.all_insts().collect();
    let operations = Operation::all(editor, &insts, annotations);
    let rewriter = &Rewriter::new(editor, job);
    narrow::rewrite(rewriter, annotations, &operations);
    for operation in &operations {
        domain::rewrite(rewriter, operation);
        nonfinite::rewrite(rewriter, operation);
        error::rewrite(rewriter, operation);
    }
    index::rewrite(rewriter, &insts);
    lookup::rewrite(rewriter, &insts, annotations);
    inputs::rewrite(rewriter, &insts, annotations);
    barrier::rewrite(rewriter, &insts);
    subgroup::rewrite(rewriter, &insts);
    unwritten::rewrite(rewriter, annotations);
}

pub(crate) fn rewrite(
    shader: &mut Shader,
    (annotations, interface): (&Annotations, &Interface),
    (plan, probe): (&Plan, Option<&Probe>),
    log: &RefCell<Log>,
) -> Result<(), Diagnostic> {
    let is_position = |&variable: &Variable| shader.variables[variable].name == "gl_FragCoord";
    let job = Job {
        plan,
        probe,
        interface,
        stage: shader.stage,
        frag_coord: shader.variables.keys().find(is_position),
        discarded: lookup::declare_discarded(shader),
        subgroup_size: Cell::new(None),
        log,
    };
    // Within each function, this tells the operations that must keep their infinities.
    run_passes(shader, &[&PROPAGATE_PRECISE])?;
    let declarations = annotations.iter().flat_map(|(_, own)| own);
    let declarations: Vec<_> = declarations
        .filter(|own| matches!(own, Annotation::Declared(..)))
        .collect();
    for function in shader.functions().keys() {
        let own = annotations.iter().filter(|(id, _)| *id == function);
        let own = own.flat_map(|(_, own)| own).chain(declarations.clone());
        rewrite_function(
            &mut shader.edit(function),
            &job,
            &own.cloned().collect::<Vec<_>>(),
        );
    }
    shader.info.subgroup_size = shader.info.subgroup_size.or(job.subgroup_size.get());
    if job.is_census() || plan.ways().any(|way| matches!(way, Way::Form(_))) {
        // Formulas reach through variables and calls.
        let into_ssa = [
            &LOWER_RETURNS,
            &INLINE_FUNCTIONS,
            &PROPAGATE_PRECISE,
            &VARS_TO_SSA,
            &SCALARIZE,
            &OPT_COPY_PROP,
            &OPT_DCE,
        ];
        run_passes(shader, &into_ssa)?;
        form::rewrite(&Rewriter::new(&mut shader.edit(Shader::ENTRY), &job));
    } else {
        shader.edit_each(|editor| {
            editor.for_each_inst(|b, inst| b.restrict(inst, Freedoms::empty()))
        });
    }
    Ok(())
}
