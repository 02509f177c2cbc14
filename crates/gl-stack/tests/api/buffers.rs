use gl_stack::Object::{Bound, Named};
use gl_stack::Offset;

use super::*;

const ARRAY: Object = Bound(ARRAY_BUFFER);

#[test]
fn bad_ranges_and_enumerants_are_refused() {
    let c = &mut context(Api::Core);
    refused(c, INVALID_OPERATION, |c| {
        c.buffer_data(ARRAY, 4, &Offset(0), STATIC_DRAW)
    });
    let name = buffer(c, ARRAY_BUFFER, &[1u32, 2, 3, 4]);
    let data = vec![9u8; 32];
    refused(c, INVALID_ENUM, |c| c.bind_buffer(TEXTURE_2D, name));
    refused(c, INVALID_OPERATION, |c| c.bind_buffer(ARRAY_BUFFER, 99));
    refused(c, INVALID_ENUM, |c| c.buffer_data(ARRAY, 4, &data, FLOAT));
    refused(c, INVALID_VALUE, |c| {
        c.buffer_data(ARRAY, -1, &data, STATIC_DRAW)
    });
    refused(c, OUT_OF_MEMORY, |c| {
        c.buffer_data(ARRAY, isize::MAX, &Offset(0), STATIC_DRAW)
    });
    for (offset, size) in [(-1, 4), (0, -1), (13, 4), (isize::MAX, isize::MAX)] {
        refused(c, INVALID_VALUE, |c| {
            c.buffer_sub_data(ARRAY, offset, size, &data)
        });
        refused(c, INVALID_VALUE, |c| {
            c.map_buffer_range(ARRAY, offset, size, MAP_READ_BIT)
        });
        refused(c, INVALID_VALUE, |c| {
            c.copy_buffer_sub_data((ARRAY, 0), (ARRAY, offset), size)
        });
    }
    refused(c, INVALID_VALUE, |c| {
        c.copy_buffer_sub_data((ARRAY, 0), (ARRAY, 4), 8)
    });
    refused(c, INVALID_VALUE, |c| {
        c.bind_buffer_range(UNIFORM_BUFFER, 9999, name, None)
    });
    refused(c, INVALID_VALUE, |c| {
        c.bind_buffer_range(UNIFORM_BUFFER, 0, name, Some((4, 4)))
    });
    refused(c, INVALID_ENUM, |c| {
        c.bind_buffer_range(ARRAY_BUFFER, 0, name, None)
    });
}

#[test]
fn writes_copies_and_clears_reach_just_their_bytes() -> Result {
    let c = &mut context(Api::Core);
    buffer(c, ARRAY_BUFFER, &[0u8; 11]);
    c.buffer_sub_data(ARRAY, 1, 4, &vec![1u8, 2, 3, 4])?;
    c.copy_buffer_sub_data((ARRAY, 2), (ARRAY, 9), 2)?;
    c.clear_buffer_data(ARRAY, RG8, Some((6, 2)), (RG, FLOAT), &vec![1f32, 0.2])?;
    assert_eq!(
        contents::<u8>(c, ARRAY)?,
        [0, 1, 2, 3, 4, 0, 255, 51, 0, 2, 3]
    );
    Ok(())
}

#[test]
fn a_mapping_is_aligned_and_locks_its_buffer() -> Result {
    let c = &mut context(Api::Core);
    buffer(c, ARRAY_BUFFER, &[0u8; 100]);
    refused(c, INVALID_OPERATION, |c| c.unmap_buffer(ARRAY));
    refused(c, INVALID_OPERATION, |c| {
        c.map_buffer_range(ARRAY, 0, 4, MAP_READ_BIT | MAP_INVALIDATE_RANGE_BIT)
    });
    assert_eq!(
        c.map_buffer_range(ARRAY, 3, 4, MAP_WRITE_BIT)?.addr() % 64,
        3
    );
    refused(c, INVALID_OPERATION, |c| {
        c.map_buffer_range(ARRAY, 0, 1, MAP_WRITE_BIT)
    });
    refused(c, INVALID_OPERATION, |c| {
        c.buffer_sub_data(ARRAY, 3, 1, &vec![1u8])
    });
    c.unmap_buffer(ARRAY)
}

#[test]
fn immutable_storage_allows_only_what_its_flags_say() -> Result {
    let c = &mut context(Api::Core);
    buffer::<u8>(c, ARRAY_BUFFER, &[]);
    refused(c, INVALID_VALUE, |c| {
        c.buffer_storage(ARRAY, 4, &Offset(0), MAP_COHERENT_BIT)
    });
    c.buffer_storage(ARRAY, 4, &vec![7u32], MAP_READ_BIT | MAP_PERSISTENT_BIT)?;
    refused(c, INVALID_OPERATION, |c| {
        c.buffer_data(ARRAY, 4, &Offset(0), STATIC_DRAW)
    });
    refused(c, INVALID_OPERATION, |c| {
        c.buffer_sub_data(ARRAY, 0, 1, &vec![1u8])
    });
    refused(c, INVALID_OPERATION, |c| {
        c.map_buffer_range(ARRAY, 0, 4, MAP_WRITE_BIT)
    });
    c.map_buffer_range(ARRAY, 0, 4, MAP_READ_BIT | MAP_PERSISTENT_BIT)?;
    assert_eq!(contents::<u32>(c, ARRAY)?, [7]);
    Ok(())
}

#[test]
fn a_deleted_buffer_is_unbound_here_and_lives_on_in_a_sharing_context() -> Result {
    let c = &mut context(Api::Core);
    let name = buffer(c, ARRAY_BUFFER, &[5u32]);
    let mut other = c.new_sharing(Api::Core);
    other.bind_buffer(ARRAY_BUFFER, name)?;
    c.delete(Kind::Buffer, name)?;
    assert_eq!(numbers(c, ARRAY_BUFFER_BINDING), [0.0]);
    assert!(contents::<u32>(&other, Named(name)).is_err());
    assert_eq!(contents::<u32>(&other, ARRAY)?, [5]);
    Ok(())
}
