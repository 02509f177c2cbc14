//! Every pass by name, for pipelines and the command line.

use nir_core::{Diagnostic, Shader};

use crate::opt::algebraic::{self, opt_algebraic};
use crate::{Context, lower, memory, opt, ssa};

/// A named pass.
#[derive(Debug)]
pub struct Pass {
    /// The name that users write.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// Whether the GPU can run the code without it.
    pub is_optional: bool,
    run: fn(&mut Shader, &mut Context) -> Result<(), Diagnostic>,
}

impl PartialEq for Pass {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Pass {
    /// A pass of one's own. It must make its edits through [`Shader::edit`].
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Shader, &mut Context) -> Result<(), Diagnostic>,
    ) -> Self {
        Self {
            name,
            summary,
            is_optional: true,
            run,
        }
    }

    /// The pass with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        PASSES.iter().copied().find(|pass| pass.name == name)
    }

    /// Runs it on a valid shader, and says whether anything changed. An error means that the
    /// shader is past a limit.
    pub fn run(&self, shader: &mut Shader, context: &mut Context) -> Result<bool, Diagnostic> {
        let revision = shader.revision();
        shader.edit_each(ssa::unreachable::isolate_unreachable_blocks);
        (self.run)(shader, context)?;
        Ok(shader.revision() != revision)
    }
}

/// Makes a pass of code that edits one function at a time, or the whole shader, or the entry
/// function once it is the only one: until then, any function may name any variable.
macro_rules! runner {
    (function |$editor:ident, $context:pat_param| $body:expr) => {
        |shader, $context| {
            shader.edit_each(|$editor| $body);
            Ok(())
        }
    };
    (inlined |$editor:ident, $context:pat_param| $body:expr) => {
        |shader, $context| {
            if shader.functions().len() == 1 {
                let $editor = &mut shader.edit(Shader::ENTRY);
                $body;
            }
            Ok(())
        }
    };
    (shader |$shader:ident, $context:pat_param| $body:expr) => {
        |$shader, $context| {
            $body;
            Ok(())
        }
    };
}

macro_rules! passes {
    ($($need:ident $constant:ident $name:literal $summary:literal: $scope:ident |$subject:ident, $context:pat_param| $body:expr;)*) => {
        $(
            #[doc = $summary]
            pub static $constant: Pass = Pass {
                name: $name,
                summary: $summary,
                is_optional: matches!(stringify!($need).as_bytes(), b"optional"),
                run: runner!($scope |$subject, $context| $body),
            };
        )*

        /// Every pass.
        pub static PASSES: &[&Pass] = &[$(&$constant),*];
    };
}

passes! {
    required LOWER_RETURNS "lower_returns" "Gives each function one way out":
        function |editor, _| lower::returns::lower_returns(editor);
    required INLINE_FUNCTIONS "inline_functions" "Inlines every call":
        shader |shader, _| lower::inline::inline_functions(shader)?;
    required PROPAGATE_PRECISE "propagate_precise" "Makes all that feeds a precise or invariant variable exact":
        function |editor, context| lower::precise::propagate_precise(editor, context.target.optimizer.invariant);
    required LOWER_IO_TO_TEMPORARIES "lower_io_to_temporaries" "Gives outputs and indexed inputs a private copy, and drops unread outputs":
        inlined |editor, _| lower::io_to_temporaries::lower_io_to_temporaries(editor);
    required LOWER_IO "lower_io" "Replaces inputs, outputs, uniforms, blocks and shared variables by addresses":
        function |editor, _| lower::io::lower_io(editor);
    optional VARS_TO_SSA "vars_to_ssa" "Splits private variables into scalars, and makes SSA values of them":
        inlined |editor, _| ssa::vars_to_ssa::vars_to_ssa(editor);
    optional LOWER_INDIRECT_DEREFS "lower_indirect_derefs" "Replaces run-time indexing of small variables by selects":
        function |editor, _| lower::indirect_derefs::lower_indirect_derefs(editor);
    required LOWER_SCRATCH "lower_scratch" "Puts the remaining private variables and tables into memory":
        inlined |editor, _| lower::scratch::lower_scratch(editor)?;
    required SCALARIZE "scalarize" "Splits vector arithmetic, constants and phis into scalars":
        function |editor, _| lower::scalarize::scalarize(editor);
    required LOWER_FLRP "lower_flrp" "Chooses a form for each flrp that the GPU lacks":
        function |editor, context| lower::flrp::lower_flrp_for_target(editor, context);
    required LOWER_FREXP "lower_frexp" "Replaces frexp by integer operations":
        function |editor, context| lower::frexp::lower_frexp(editor, &context.target);
    required LOWER_FDIV "lower_fdiv" "Divides by multiplying with the reciprocal, if the GPU does":
        function |editor, context| lower::fdiv::lower_fdiv(editor, &context.target);
    required SPLIT_FFMA "split_ffma" "Splits each ffma that the GPU lacks into a product and a sum":
        function |editor, context| lower::ffma::split_ffma(editor, &context.target);

    optional OPT_COPY_PROP "opt_copy_prop" "Lets operands read what a mov or vec reads":
        function |editor, _| opt::copy_prop::opt_copy_prop(editor);
    optional OPT_DCE "opt_dce" "Removes instructions that nothing depends on":
        function |editor, _| opt::dce::opt_dce(editor);
    optional OPT_CSE "opt_cse" "Merges equal instructions":
        function |editor, _| opt::cse::opt_cse(editor);
    optional OPT_CONSTANT_FOLDING "opt_constant_folding" "Computes what depends only on constants":
        function |editor, context| opt::constant_folding::opt_constant_folding(editor, &context.target);
    optional OPT_LIBRARY_FOLDING "opt_library_folding" "Computes functions of constants with a math library, if the GPU's compiler does":
        function |editor, context| opt::constant_folding::opt_library_folding(editor, context);
    optional OPT_REMOVE_PHIS "opt_remove_phis" "Removes phis that choose among only one value":
        function |editor, _| opt::remove_phis::opt_remove_phis(editor);
    optional OPT_DEAD_CF "opt_dead_cf" "Removes control flow that cannot run or does nothing":
        function |editor, _| opt::dead_cf::opt_dead_cf(editor);
    optional OPT_FUSE_FFMA "opt_fuse_ffma" "Fuses products into the sums that use them":
        function |editor, context| opt::fuse_ffma::opt_fuse_ffma(editor, context);
    optional OPT_REMATERIALIZE_COMPARES "opt_rematerialize_compares" "Repeats a comparison in each block that tests it":
        function |editor, _| opt::rematerialize_compares::opt_rematerialize_compares(editor);

    optional OPT_ALGEBRAIC "opt_algebraic" "Rewrites arithmetic by rules":
        function |editor, context| algebraic::opt_general(editor, context);
    optional OPT_FIND_FLRP "opt_find_flrp" "Makes an flrp of each mix that was written out":
        function |editor, context| algebraic::opt_find_flrp(editor, context);
    optional OPT_ALGEBRAIC_LATE "opt_algebraic_late" "Rewrites arithmetic into what suits the GPU":
        function |editor, context| opt_algebraic(editor, context, algebraic::late(&context.target));
    optional OPT_REVERSE_DOTS "opt_reverse_dots" "Sums dot products from the last component on, if the GPU's compiler does":
        function |editor, context| opt::reverse_dots::opt_reverse_dots(editor, context);
    optional OPT_IDIV_CONST "opt_idiv_const" "Divides by integer constants with a multiplication":
        function |editor, _| opt::idiv_const::opt_idiv_const(editor);
    optional OPT_UNDEF "opt_undef" "Gives undefined values the cheapest meaning":
        function |editor, _| opt::undef::opt_undef(editor);
    optional OPT_IF "opt_if" "Uses known conditions, merges ifs, and folds arithmetic into phis":
        function |editor, context| opt::branches::opt_if(editor, &context.target);
    optional OPT_PEEPHOLE_SELECT "opt_peephole_select" "Replaces short ifs by selects":
        function |editor, _| opt::peephole_select::opt_peephole_select(editor);
    optional OPT_LOOP_UNROLL "opt_loop_unroll" "Unrolls loops with a known trip count, within a budget":
        function |editor, context| opt::loop_unroll::opt_loop_unroll(editor, &context.target);
    optional OPT_MATRIX_CHAINS "opt_matrix_chains" "Multiplies a vector by each of several matrices in turn":
        function |editor, context| opt::regroup::opt_matrix_chains(editor, context);
    optional OPT_REGROUP_SUMS "opt_regroup_sums" "Orders a sum so that more of its products can be fused":
        function |editor, context| opt::regroup::opt_regroup_sums(editor, context);
    optional OPT_HOIST_COMMON "opt_hoist_common" "Computes before an if what both its branches do":
        function |editor, _| opt::cse::opt_hoist_common(editor);
    optional OPT_GCM "opt_gcm" "Computes once, and earlier, what several branches do":
        function |editor, _| opt::gcm::opt_gcm(editor);
    optional OPT_LICM "opt_licm" "Hoists invariant arithmetic out of loops":
        function |editor, _| opt::licm::opt_licm(editor);
    optional OPT_SINK "opt_sink" "Moves instructions down to where they are needed":
        function |editor, _| opt::sink::opt_sink(editor);
    optional OPT_PHI_PRECISION "opt_phi_precision" "Narrows phis whose upper bits are lost or known":
        function |editor, context| opt::phi_precision::opt_phi_precision(editor, &context.target);
    optional OPT_SHUFFLE_SELECT "opt_shuffle_select" "Makes one shuffle of a select between two":
        function |editor, _| opt::shuffle_select::opt_shuffle_select(editor);
    optional OPT_UNIFORM_ATOMICS "opt_uniform_atomics" "Makes one atomic of those that a subgroup aims at one address":
        shader |shader, _| { let stage = shader.stage; shader.edit_each(|editor| opt::uniform_atomics::opt_uniform_atomics(editor, stage)) };
    optional OPT_RAY_QUERIES "opt_ray_queries" "Removes ray queries whose results are never used":
        inlined |editor, _| opt::ray_queries::opt_ray_queries(editor);
    optional OPT_RAY_QUERY_RANGES "opt_ray_query_ranges" "Lets ray queries that are never live together share storage":
        inlined |editor, _| opt::ray_queries::opt_ray_query_ranges(editor);
    optional REMOVE_DEAD_VARYINGS "remove_dead_varyings" "Removes outputs that the next stage never reads":
        function |editor, context| opt::dead_varyings::remove_dead_varyings(editor, &context.unread_outputs);
    optional SPLIT_VARS "split_vars" "Splits structs and arrays into the parts that are used apart":
        inlined |editor, _| memory::split_vars::split_vars(editor);
    optional OPT_COPY_PROP_VARS "opt_copy_prop_vars" "Forwards stores to loads, and drops stores that nobody reads":
        inlined |editor, _| memory::copy_prop_vars::opt_copy_prop_vars(editor);
    optional OPT_CONSTANT_TABLES "opt_constant_tables" "Makes tables of arrays that are filled with constants":
        inlined |editor, _| memory::constant_tables::opt_constant_tables(editor);
    optional OPT_DEREF "opt_deref" "Makes constants of indices that can mean only one element":
        function |editor, _| memory::deref::opt_deref(editor);
    optional CONVERT_TO_LCSSA "convert_to_lcssa" "Lets values leave loops only through phis":
        function |editor, _| ssa::lcssa::convert_to_lcssa(editor);
    optional OUT_OF_SSA "out_of_ssa" "Replaces phis by registers":
        function |editor, _| ssa::out_of_ssa::out_of_ssa(editor);
    optional REGISTERS_TO_SSA "registers_to_ssa" "Replaces registers by SSA values":
        function |editor, _| ssa::registers_to_ssa::registers_to_ssa(editor);
    optional REPAIR_SSA "repair_ssa" "Adds phis where a value no longer dominates its uses":
        function |editor, _| ssa::repair_ssa::repair_ssa(editor);
    optional REMATERIALIZE_DEREFS "rematerialize_derefs" "Rebuilds derefs in the blocks that use them":
        function |editor, _| ssa::rematerialize_derefs::rematerialize_derefs(editor);
}
