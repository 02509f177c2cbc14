"""The few calls of Xlib that the window cases need."""

import ctypes as c

X = c.CDLL("libX11.so.6")
POINTER, ID = c.c_void_p, c.c_ulong
ERROR_HANDLER = c.CFUNCTYPE(c.c_int, POINTER, c.POINTER(c.c_ubyte * 40))


def function(library, name, result, *parameters):
    return c.CFUNCTYPE(result, *parameters)((name, library))


def ints(*words):
    return (c.c_int * len(words))(*words)


class Server:
    """A connection that keeps the codes of its errors."""

    def __init__(self):
        self.display = POINTER(function(X, "XOpenDisplay", POINTER, c.c_char_p)(None))
        self.errors = []
        self.handler = ERROR_HANDLER(lambda _, event: self.errors.append(event.contents[32]) or 0)
        X.XSetErrorHandler(self.handler)

    def window(self, width, height):
        root = function(X, "XDefaultRootWindow", ID, POINTER)(self.display)
        create = function(X, "XCreateSimpleWindow", ID, POINTER, ID, *[c.c_int] * 5, ID, ID)
        window = ID(create(self.display, root, 0, 0, width, height, 0, 0, 0))
        X.XMapRaised(self.display, window)
        X.XSync(self.display, 0)
        return window

    def pixel(self, window, x, y):
        """The colour on the screen as 0xRRGGBB, with y from the top."""
        get = function(X, "XGetImage", POINTER, POINTER, ID, *[c.c_int] * 4, ID, c.c_int)
        image = get(self.display, window, x, y, 1, 1, 0xFFFFFF, 2)
        return function(X, "XGetPixel", ID, POINTER, c.c_int, c.c_int)(image, 0, 0) & 0xFFFFFF

    def close(self):
        X.XCloseDisplay(self.display)
