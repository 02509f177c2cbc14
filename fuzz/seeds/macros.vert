#version 330 core
#extension GL_ARB_gpu_shader5 : enable
#extension all : warn
#pragma STDGL invariant(all)
#define TWICE(x) ((x) + (x))
#define JOIN(a, b) a ## b
#define APPLY(f, x) f(f(x)) \
    /* goes on */ + __LINE__
#define SELF SELF + EMPTY()
#define EMPTY()
#if defined(TWICE) && !defined NONE && (APPLY(TWICE, 0x1f) << 2) % 7 >= -~010 / 3 || 1 ^ 2 | 4 & 5
int JOIN(na, me) = APPLY(TWICE, __VERSION__);
#elif __FILE__ != 0
#error no // such
#else
#ifndef GL_ES
#endif
#endif
#line 40 2
#undef JOIN
#ifdef JOIN
#endif
void main() { gl_Position = vec4(name, 1.5e-3f, .5, 7u); }
