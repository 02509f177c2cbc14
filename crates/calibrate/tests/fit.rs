//! The fit, on recordings of the simulated GPU. `cargo xtask agreement` tests it on real drivers.

use calibrate::{Device, Finding, Probe, Recording, Simulated, fit, probes};
use driver::{Compiler, Engine, Options, Origin, Profile};

fn simulated(name: &str) -> Simulated {
    Simulated(Profile::builtin(name).unwrap())
}

fn fits(probe: &Probe, path: &str) -> bool {
    probe.fits.iter().any(|own| own == path)
}

#[test]
fn every_field_that_changes_a_result_has_a_probe() {
    let (probes, fields) = (probes(), Profile::default().fields());
    let is_probed = |path: &str| probes.iter().any(|probe| fits(probe, path));
    // The others are fitted together with one that is named, or only choose among instructions.
    // WebGL 2, in which the probes are written, has no subgroups.
    let is_exempt = |path: &str| {
        [
            "subgroup_size",
            "always_precise_flrp",
            "native_frexp",
            "pow_of_negative",
            "subpixels",
        ]
        .iter()
        .any(|key| path.ends_with(key))
    };
    let missing: Vec<_> = fields
        .iter()
        .filter(|(path, _)| !is_probed(path) && !is_exempt(path))
        .collect();
    assert_eq!(missing, Vec::<&(String, serde_json::Value)>::new());
    for path in probes.iter().flat_map(|probe| &probe.fits) {
        assert!(fields.iter().any(|(known, _)| known == path), "{path}");
    }
}

#[test]
fn a_gpu_is_found_again_from_its_recording() {
    let mut device = simulated("adreno");
    let recording = Recording::of(&mut device, probes(), &mut |_, _| {});
    let recording = Recording::parse(&recording.to_json()).unwrap();
    let found = fit(&recording, &mut |_, _| {}).unwrap();
    for check in &found.checks {
        assert!(
            check.tally.results > 0 && check.tally.identical == check.tally.results,
            "{check:?}"
        );
    }
    let own = device.0.fields();
    for field in found
        .fields
        .iter()
        .filter(|field| field.finding != Finding::Indifferent)
    {
        assert_eq!(field.finding, Finding::Fitted, "{field:?}");
        assert!(
            own.contains(&(field.field.clone(), field.value.clone())),
            "{field:?}"
        );
    }
}

/// A GPU whose `exp2` is off by one ULP in every other result, and that has no compute shaders.
struct Unknown(Simulated);

impl Device for Unknown {
    fn name(&self) -> String {
        "llvmpipe".to_owned()
    }

    fn draw(&mut self, probe: &Probe) -> Result<Vec<u8>, String> {
        if probe.vertex.is_none() {
            return Err("no compute\nshaders".to_owned());
        }
        let mut pixels = self.0.draw(probe)?;
        pixels.iter_mut().step_by(8).for_each(|lowest| *lowest ^= 1);
        Ok(pixels)
    }
}

#[test]
fn what_no_method_fits_is_named_and_not_called_recorded() {
    let mut probes = probes();
    probes.retain(|probe| probe.name == "exp2" || probe.vertex.is_none());
    let recording = Recording::of(&mut Unknown(simulated("ffma-all")), probes, &mut |_, _| {});
    let found = fit(&recording, &mut |_, _| {}).unwrap();
    let finding = |path: &str| {
        &found
            .fields
            .iter()
            .find(|field| field.field == path)
            .unwrap()
            .finding
    };
    assert!(matches!(finding("functions.exp2"), Finding::Closest(tally) if !tally.is_close()));
    let reason = "no compute shaders".to_owned();
    assert_eq!(
        *finding("compute_keeps_subnormals"),
        Finding::Unrecorded { reason }
    );
    assert_eq!(found.profile.origin("functions.exp2"), Origin::Assumed);
    assert!(!found.checks[0].tally.is_close());
}

#[test]
fn the_engines_agree_on_every_probe_with_the_methods_of_real_drivers() {
    for gpu in ["llvmpipe", "swiftshader", "nvidia"] {
        for probe in probes().iter().filter(|probe| probe.fits.is_empty()) {
            let [jit, portable, reference] = [Engine::Jit, Engine::Portable, Engine::Reference]
                .map(|engine| {
                    let mut options = Options::default();
                    (options.profile, options.engine) = (simulated(gpu).0, engine);
                    calibrate::draw_with(
                        Compiler::new(options),
                        &Probe {
                            size: 8,
                            ..probe.clone()
                        },
                    )
                    .unwrap()
                });
            assert!(
                jit == reference && portable == reference,
                "{} on {gpu}",
                probe.name
            );
        }
    }
}

#[test]
fn the_page_is_one_file_that_can_request_nothing() {
    let page = calibrate::page();
    assert!(page.contains("content=\"default-src 'none';"));
    assert_eq!(page.matches("</script").count(), 1);
    assert!(!page.contains("src=") && !page.contains("://"));
}
