//! Selection and feedback.

use gl_stack::gl::{FEEDBACK, SELECT};

use crate::table::Table;

pub fn add(table: &mut Table) {
    table.glSelectBuffer(|c, size, buffer| {
        c.set_result_buffer(size, None)?;
        c.result_buffers.insert(SELECT, buffer);
        Ok(())
    });
    table.glFeedbackBuffer(|c, size, layout, buffer| {
        c.set_result_buffer(size, Some(layout))?;
        c.result_buffers.insert(FEEDBACK, buffer.cast());
        Ok(())
    });
    table.glRenderMode(|c, mode| {
        let (result, ended, words) = c.render_mode(mode)?;
        c.result_buffers
            .get(&ended)
            .map_or(Ok(()), |buffer| buffer.put(words))?;
        Ok(result)
    });
    table.glPassThrough(|c, value| c.pass_through(value));
    table.glInitNames(|c| c.clear_names());
    table.glPushName(|c, name| c.push_name(name));
    table.glPopName(|c| c.pop_name());
    table.glLoadName(|c, name| c.load_name(name));
}
