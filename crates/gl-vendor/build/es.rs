//! Writes which calls and enumerants each version and extension of OpenGL ES has.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;

use xml::reader::{EventReader, XmlEvent};

pub fn write() -> Result<String, Box<dyn Error>> {
    let (mut values, mut owners) = (BTreeMap::new(), BTreeMap::<String, BTreeSet<String>>::new());
    let (mut owner, mut applies) = (None, false);
    for event in EventReader::new(khronos_api::GL_XML) {
        let XmlEvent::StartElement {
            name: tag,
            attributes,
            ..
        } = event?
        else {
            continue;
        };
        let get = |key: &str| {
            let found = attributes.iter().find(|own| own.name.local_name == key);
            found.map(|own| own.value.as_str())
        };
        let name = get("name").unwrap_or_default().to_owned();
        let is_for_es = |key| get(key).is_none_or(|own| own.split('|').any(|api| api == "gles2"));
        match (tag.local_name.as_str(), get("value"), &owner) {
            ("feature", ..) => owner = is_for_es("api").then_some(name),
            ("extension", ..) => owner = is_for_es("supported").then_some(name),
            ("require", ..) => applies = is_for_es("api"),
            ("enum", Some(value), _) if is_for_es("api") => {
                let hex = value
                    .strip_prefix("0x")
                    .map(|digits| u32::from_str_radix(digits, 16));
                values.extend(hex.unwrap_or(value.parse()).ok().map(|value| (name, value)));
            }
            ("enum" | "command", None, Some(owner)) if applies => {
                owners.entry(owner.clone()).or_default().insert(name);
            }
            _ => {}
        }
    }
    let mut text = "&[\n".to_owned();
    for (owner, names) in owners {
        let calls: Vec<_> = names.iter().filter(|name| name.starts_with("gl")).collect();
        let enums: Vec<_> = names.iter().filter_map(|name| values.get(name)).collect();
        writeln!(text, "({owner:?}, &{calls:?}, &{enums:?}),")?;
    }
    Ok(text + "]\n")
}
