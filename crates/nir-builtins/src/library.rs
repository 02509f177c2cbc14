//! The functions for which a compiler calls its own math library when their operands are constants.

use nir_core::methods::Constants;

use crate::Formula;

/// A function of two numbers, of which most ignore the second.
pub type Function = fn(f64, f64) -> f64;

pub(crate) fn function(method: Constants, formula: Formula) -> Option<Function> {
    Some(match (method, formula) {
        (Constants::Device, _) => return None,
        (_, Formula::Atan) => |x, _| libm::atan(x),
        (_, Formula::Atan2) => libm::atan2,
        (_, Formula::Exp) => |x, _| libm::exp(x),
        (_, Formula::Log) => |x, _| libm::log(x),
        (Constants::Mesa22, _) => return None,
        (_, Formula::Acos) => |x, _| libm::acos(x),
        (Constants::Mesa26, _) => return None,
        (_, Formula::Tan) => |x, _| libm::tan(x),
        (_, Formula::Sinh) => |x, _| libm::sinh(x),
        (_, Formula::Cosh) => |x, _| libm::cosh(x),
        (_, Formula::Tanh) => |x, _| libm::tanh(x),
        (_, Formula::Asinh) => |x, _| libm::asinh(x),
        (_, Formula::Acosh) => |x, _| libm::acosh(x),
        (_, Formula::Atanh) => |x, _| libm::atanh(x),
        _ => return None,
    })
}
