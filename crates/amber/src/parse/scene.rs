//! `ACCELERATION_STRUCTURE`.

use sim_runtime::{Geometry, Instance, InstanceFlags, Primitives};

use super::{Kind, Parsed, Parser};
use crate::element::Number;

impl Parser<'_> {
    pub(super) fn acceleration_structure(&mut self) -> Parsed {
        if self
            .words
            .choice(&[("TOP_LEVEL", true), ("BOTTOM_LEVEL", false)])?
        {
            self.declare(Kind::Scene, self.model.scenes.len())?;
            let instances = self.list("BOTTOM_LEVEL_INSTANCE", Self::instance)?;
            self.model.scenes.push(instances);
        } else {
            self.declare(Kind::Model, self.model.models.len())?;
            let geometries = self.list("GEOMETRY", Self::geometry)?;
            self.model.models.push(geometries);
        }
        Ok(())
    }

    /// Items that each start with a keyword, up to `END`.
    fn list<T>(&mut self, keyword: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = Vec::new();
        while !self.words.eat("END") {
            self.words.expect(keyword)?;
            all.push(item(self)?);
        }
        Ok(all)
    }

    /// The bits of the flags that come next, by name or as one number.
    fn flags(&mut self, table: &[(&str, u32)]) -> u32 {
        let named = |word: &str| {
            table
                .iter()
                .find(|row| row.0 == word.trim_end_matches(','))
                .map(|row| row.1)
        };
        match std::iter::from_fn(|| self.words.take(named)).reduce(|all, flag| all | flag) {
            Some(all) => all,
            None => self
                .words
                .take(|word| Number::parse(word)?.encode(nir_core::Scalar::U32))
                .unwrap_or(0) as u32,
        }
    }

    /// Floats up to `END`, in groups of `N` points.
    fn points<const N: usize>(&mut self) -> Parsed<Vec<[[f32; 3]; N]>> {
        let floats: Vec<f32> = self
            .words
            .numbers()
            .into_iter()
            .map(|number| number.as_float() as f32)
            .collect();
        self.words.expect("END")?;
        match floats.len() % (3 * N) {
            0 => Ok(floats.as_chunks().0.as_chunks().0.to_vec()),
            _ => self.words.invalid(format!(
                "expected groups of {} numbers, found {} numbers",
                3 * N,
                floats.len()
            )),
        }
    }

    fn geometry(&mut self) -> Parsed<Geometry> {
        let are_boxes = self
            .words
            .choice(&[("TRIANGLES", false), ("AABBS", true)])?;
        // No primitive is ever reported twice.
        let opaque = self.words.eat("FLAGS")
            && self.flags(&[("OPAQUE", 1), ("NO_DUPLICATE_ANY_HIT", 2)]) & 1 == 1;
        let primitives = if are_boxes {
            Primitives::Boxes(self.points()?)
        } else {
            Primitives::Triangles(self.points()?)
        };
        Ok(Geometry { primitives, opaque })
    }

    fn instance(&mut self) -> Parsed<Instance> {
        const FLAGS: [(&str, u32); 4] = [
            ("TRIANGLE_FACING_CULL_DISABLE", 1),
            ("TRIANGLE_FLIP_FACING", 2),
            ("FORCE_OPAQUE", 4),
            ("FORCE_NO_OPAQUE", 8),
        ];
        let mut instance = Instance::of(self.known(Kind::Model)?);
        loop {
            match self.words.word("`END`")? {
                "END" => return Ok(instance),
                "INDEX" => instance.custom_index = self.words.count()? & 0xff_ffff,
                "OFFSET" => instance.record_offset = self.words.count()? & 0xff_ffff,
                "MASK" => instance.mask = self.words.count()? as u8,
                "FLAGS" => instance.flags = InstanceFlags::from_bits_truncate(self.flags(&FLAGS)),
                "TRANSFORM" => {
                    let rows: [f32; 12] = self.words.several(|words| words.float())?;
                    instance.transform = std::array::from_fn(|column| {
                        std::array::from_fn(|row| rows[4 * row + column])
                    });
                    self.words.expect("END")?;
                }
                word => return self.words.invalid(format!("an instance has no `{word}`")),
            }
        }
    }
}
