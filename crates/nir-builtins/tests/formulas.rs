//! Formulas against the standard library and against known values.

use nir_builtins::{Folder, Formula, Term, Terms, matrix};
use nir_core::{Scalar, float};

fn bits(formula: Formula, scalar: Scalar, operands: &[&[u64]]) -> Vec<u64> {
    let folder = Folder::default();
    let terms: Vec<_> = operands
        .iter()
        .map(|operand| [Term::constant(&folder, scalar, operand)])
        .collect();
    let results = formula.apply(&terms.iter().map(|operand| &operand[..]).collect::<Vec<_>>());
    results
        .into_iter()
        .flat_map(|term| folder.components(term))
        .collect()
}

fn floats(values: &[f64]) -> Vec<u64> {
    values
        .iter()
        .map(|&value| float::encode(value, 32))
        .collect()
}

#[test]
fn functions_of_one_float_are_accurate() {
    type Row = (Formula, fn(f64) -> f64, f64, f64);
    let rows: [Row; 9] = [
        (Formula::Asin, f64::asin, -1.0, 1.0),
        (Formula::Acos, f64::acos, -1.0, 1.0),
        (Formula::Atan, f64::atan, -30.0, 30.0),
        (Formula::Sinh, f64::sinh, -4.0, 4.0),
        (Formula::Cosh, f64::cosh, -4.0, 4.0),
        (Formula::Tanh, f64::tanh, -100.0, 100.0),
        (Formula::Asinh, f64::asinh, -100.0, 100.0),
        (Formula::Acosh, f64::acosh, 1.0, 100.0),
        (Formula::Atanh, f64::atanh, -0.99, 0.99),
    ];
    for (formula, exact, low, high) in rows {
        for step in 0..=2000 {
            let x = floats(&[low + (high - low) * f64::from(step) / 2000.0]);
            let (found, exact) = (
                float::decode(bits(formula, Scalar::F32, &[&x])[0], 32),
                exact(float::decode(x[0], 32)),
            );
            assert!(
                (found - exact).abs() <= 6e-7 * exact.abs().max(1.0),
                "{formula:?} at step {step}: {found}, not {exact}"
            );
        }
    }
}

#[test]
fn atan2_is_right_in_every_quadrant() {
    let values = [
        -f64::INFINITY,
        -7.0,
        -1.0,
        -1e-30,
        0.0,
        0.25,
        1.0,
        1e30,
        f64::INFINITY,
    ];
    for (y, x) in values.iter().flat_map(|&y| values.map(|x| (y, x))) {
        let found = float::decode(
            bits(Formula::Atan2, Scalar::F32, &[&floats(&[y]), &floats(&[x])])[0],
            32,
        );
        assert!(
            (found - y.atan2(x)).abs() < 4e-7,
            "atan({y}, {x}) is not {found}"
        );
    }
}

#[test]
fn bit_fields_may_be_empty_or_whole() {
    let extract = |scalar, offset, count| {
        bits(
            Formula::BitfieldExtract,
            scalar,
            &[&[0x8765_43f1], &[offset], &[count]],
        )[0]
    };
    assert_eq!(
        [extract(Scalar::U32, 4, 4), extract(Scalar::I32, 4, 4)],
        [0xf, 0xffff_ffff]
    );
    assert_eq!(
        [extract(Scalar::I32, 8, 0), extract(Scalar::U32, 0, 32)],
        [0, 0x8765_43f1]
    );
    let insert = |offset, count| {
        bits(
            Formula::BitfieldInsert,
            Scalar::I32,
            &[&[0xaaaa_aaaa], &[0x1234_5675], &[offset], &[count]],
        )[0]
    };
    assert_eq!(
        [insert(8, 4), insert(8, 0), insert(0, 32)],
        [0xaaaa_a5aa, 0xaaaa_aaaa, 0x1234_5675]
    );
}

#[test]
fn packing_clamps_and_rounds() {
    let pack = |formula, values| bits(formula, Scalar::F32, &[&floats(values)])[0];
    assert_eq!(
        pack(Formula::PackUnorm, &[-1.0, 0.5, 1.0, 2.0]),
        0xffff_8000
    );
    assert_eq!(pack(Formula::PackSnorm, &[-2.0, 0.25]), 0x2000_8001);
    assert_eq!(pack(Formula::PackHalves, &[1.0, -2.0]), 0xc000_3c00);
    assert_eq!(
        bits(Formula::UnpackSnorm4, Scalar::U32, &[&[0x7f00_8180]]),
        floats(&[-1.0, -1.0, 0.0, 1.0])
    );
    assert_eq!(
        bits(Formula::UnpackHalvesWide, Scalar::U32, &[&[0xc000_3c00]]),
        floats(&[1.0, -2.0])
    );
}

#[test]
fn a_matrix_times_its_inverse_is_the_identity() {
    let folder = Folder::default();
    let elements = [
        [2.0, 1.0, 0.0, 3.0],
        [1.0, 1.0, 4.0, 0.0],
        [5.0, 0.0, 1.0, 2.0],
        [0.0, 7.0, 1.0, 1.0],
    ];
    for size in 2..=4 {
        let column =
            |own: &[f64; 4]| Term::constant(&folder, Scalar::F64, &own.map(f64::to_bits)[..size]);
        let original: Terms = elements[..size].iter().map(column).collect();
        let product = matrix::product(&original, &Formula::Inverse.apply(&[&original]));
        for (index, bits) in product
            .into_iter()
            .flat_map(|column| folder.components(column))
            .enumerate()
        {
            assert!((f64::from_bits(bits) - f64::from(index % (size + 1) == 0)).abs() < 1e-14);
        }
    }
}
