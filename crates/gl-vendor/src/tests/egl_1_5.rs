//! What EGL 1.5 adds: fences, images, sRGB surfaces and robust contexts.

use super::*;

fn egl_error() -> i32 {
    call!(eglGetError() -> i32)
}

#[test]
fn a_fence_needs_a_context_and_is_signalled_at_once() {
    let create = || call!(eglCreateSync(display(), egl::SYNC_FENCE, 0usize) -> usize);
    assert_eq!((create(), egl_error()), (0, egl::BAD_MATCH));
    start();
    let (fence, mut status) = (create(), 0isize);
    call!(eglGetSyncAttrib(display(), fence, egl::SYNC_STATUS, &raw mut status) -> u32);
    assert_eq!(status, egl::SIGNALED as isize);
    let wait = || call!(eglClientWaitSync(display(), fence, 0, 0u64) -> i32);
    assert_eq!(wait(), egl::CONDITION_SATISFIED);
    assert_eq!(call!(eglDestroySync(display(), fence) -> u32), 1);
    assert_eq!((wait(), egl_error()), (0, egl::BAD_PARAMETER));
}

#[test]
fn an_image_needs_a_texture_with_texels() {
    let context = start();
    let create =
        || call!(eglCreateImage(display(), context, egl::GL_TEXTURE_2D, 1usize, 0usize) -> usize);
    call!(glBindTexture(TEXTURE_2D, 1));
    assert_eq!((create(), egl_error()), (0, egl::BAD_PARAMETER));
    call!(glTexStorage2D(TEXTURE_2D, 1, RGBA8, 1, 1));
    let image = create();
    assert_eq!(
        [(); 2].map(|()| call!(eglDestroyImage(display(), image) -> u32)),
        [1, 0]
    );
}

#[test]
fn a_robust_context_draws_to_an_srgb_surface() {
    let wanted = [
        egl::WIDTH,
        1,
        egl::HEIGHT,
        1,
        egl::GL_COLORSPACE,
        egl::GL_COLORSPACE_SRGB,
        egl::NONE,
    ];
    let surface = call!(eglCreatePbufferSurface(display(), 1usize, wanted.as_ptr()) -> usize);
    let context = create_context(&[egl::CONTEXT_OPENGL_ROBUST_ACCESS, 1]);
    call!(eglMakeCurrent(display(), surface, surface, context) -> u32);
    call!(glEnable(FRAMEBUFFER_SRGB));
    assert_eq!(shade("gl_FragColor = vec4(0.5);"), [188, 188, 188, 255]);
    let mut flags = 0u32;
    call!(glGetIntegerv(CONTEXT_FLAGS, &raw mut flags));
    assert_eq!(flags, CONTEXT_FLAG_ROBUST_ACCESS_BIT);
}
