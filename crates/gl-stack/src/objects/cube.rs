//! The faces of a cube map's level, while they differ in size or format.
//!
//! Faces that are alike share one image. The one used last is the texture's level, and the others
//! wait beside it, since the client may yet make all six alike again.

use super::{Level, Texture};

impl Level {
    fn has_face(&self, face: u32) -> bool {
        self.faces >> face & 1 == 1
    }
}

impl Texture {
    /// A level and the images that wait beside it.
    pub fn images_of(&self, number: u32) -> impl Iterator<Item = &Level> {
        let others = self.odd_faces.iter().filter(move |own| own.0 == number);
        (self.level(number).into_iter()).chain(others.map(|own| &own.1))
    }

    /// The image that holds a face of a level, or without one the level.
    pub fn face(&self, number: u32, face: Option<u32>) -> Option<&Level> {
        match face {
            Some(face) => self.images_of(number).find(|own| own.has_face(face)),
            None => self.level(number),
        }
    }

    /// Makes the image that holds a face the level.
    pub fn choose_face(&mut self, number: u32, face: u32) {
        if let Some(holder) = self.face(number, Some(face)).cloned() {
            self.set_faces(number, holder);
        }
    }

    /// Replaces the faces that `level` has, and keeps the rest.
    pub fn set_faces(&mut self, number: u32, level: Level) {
        let remaining = |old: &Level| {
            let faces = old.faces & !level.faces;
            (faces != 0).then(|| {
                (
                    number,
                    Level {
                        faces,
                        ..old.clone()
                    },
                )
            })
        };
        let others: Vec<_> = self.images_of(number).filter_map(remaining).collect();
        self.set_level(number, level);
        self.odd_faces.extend(others);
    }
}
