/* envmap.h: lets envmap set your program's clock, see its pictures and name your lines.
 * It does nothing unless envmap runs the program.
 * Give the compiler `-include envmap.h` (Visual Studio: C/C++, Advanced, Forced Include File).
 * Or include it yourself, in each file that calls OpenGL or GLFW.
 *
 * It is C and C++ alike. It includes no OpenGL header, so your own #defines still come first. */
#ifndef ENVMAP_H
#define ENVMAP_H

#ifdef _MSC_VER
/* This stays off, since a program's own _CRT_SECURE_NO_WARNINGS may come after <stdio.h> now. */
#pragma warning(disable : 4996)
#include <crtdbg.h>
#endif
#include <stdio.h>
#include <stdlib.h>

/* On Windows, GLFW's functions may be imported from a DLL, which only its own header can declare. */
#if defined(_WIN32) && !defined(GLFW_VERSION_MAJOR)
#ifdef GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#else
#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#undef GLFW_INCLUDE_NONE
#endif
#ifdef GLFW_GLAPIENTRY_DEFINED
#undef GLAPIENTRY
#endif
#endif

#ifdef _WIN32
#define ENVMAP_GL __stdcall
#define ENVMAP_SHARED __declspec(selectany)
#else
#define ENVMAP_GL
#define ENVMAP_SHARED __attribute__((weak))
#endif

#ifdef __cplusplus
#define ENVMAP_ZEROS {}
extern "C" {
#else
#define ENVMAP_ZEROS {0}
#endif

#ifndef GLFW_VERSION_MAJOR
struct GLFWwindow;
struct GLFWwindow* glfwGetCurrentContext(void);
void (*glfwGetProcAddress(const char*))(void);
int glfwExtensionSupported(const char*);
void glfwGetFramebufferSize(struct GLFWwindow*, int*, int*);
void glfwSwapBuffers(struct GLFWwindow*);
void glfwSwapInterval(int);
double glfwGetTime(void);
void glfwSetTime(double);
void glfwPollEvents(void);
void glfwWaitEvents(void);
void glfwWaitEventsTimeout(double);
#endif

#ifdef __linux__
/* <signal.h> would take names such as `pause` from the program. */
int envmap_raise(int) __asm__("raise");
#endif

/* One for the whole program. */
ENVMAP_SHARED struct {
    FILE* toEnvmap; /* null unless envmap runs the program */
    int hasStarted, sendsPictures, hasDrawn;
    long framesWanted, framesDrawn, blankSwapsLeft;
    long marksInFrame, eventWaitsInFrame;
    int hasLookedForMarker;
    void(ENVMAP_GL* insertMarker)(unsigned, unsigned, unsigned, unsigned, int, const char*);

    long ticks; /* sixtieths of a second */
    double clockOffset;
    int waitsForClock, hasTickedInFrame;
    long readingsInARow;
    double firstReadingAt;
} envmap_run = ENVMAP_ZEROS;

static __inline double envmap_setting(const char* name) {
    const char* text = getenv(name);
    return text ? atof(text) : 0.0;
}

static __inline int envmap_isRunning(void) {
    const char* channel;
    if (envmap_run.hasStarted) return envmap_run.toEnvmap != NULL;
    envmap_run.hasStarted = 1;
    channel = getenv("ENVMAP_CHANNEL");
    envmap_run.toEnvmap = channel ? fopen(channel, "wb") : NULL;
    if (!envmap_run.toEnvmap) return 0;

    envmap_run.framesWanted = (long)envmap_setting("ENVMAP_LAST_FRAME");
    envmap_run.blankSwapsLeft = (long)envmap_setting("ENVMAP_BLANK_SWAPS");
    envmap_run.sendsPictures = (int)envmap_setting("ENVMAP_PICTURES");
    envmap_run.clockOffset = envmap_setting("ENVMAP_CLOCK_START");
    envmap_run.ticks = 1;

    /* A failed assertion goes to the terminal, and opens no box that would wait for a click. */
#ifdef _WIN32
    _set_error_mode(_OUT_TO_STDERR);
#endif
#ifdef _MSC_VER
    _set_abort_behavior(_CALL_REPORTFAULT, _WRITE_ABORT_MSG | _CALL_REPORTFAULT);
    _CrtSetReportMode(_CRT_ASSERT, _CRTDBG_MODE_FILE);
    _CrtSetReportFile(_CRT_ASSERT, _CRTDBG_FILE_STDERR);
    _CrtSetReportMode(_CRT_ERROR, _CRTDBG_MODE_FILE);
    _CrtSetReportFile(_CRT_ERROR, _CRTDBG_FILE_STDERR);
#endif
    fputs("starts\n", envmap_run.toEnvmap);
    fflush(envmap_run.toEnvmap);
    return 1;
}

#ifdef __GNUC__
__attribute__((constructor)) static void envmap_startBeforeMain(void) { envmap_isRunning(); }
#elif defined(__cplusplus)
static const int envmap_startBeforeMain = envmap_isRunning();
#endif

/* Not by `exit`: destructors would run while the program's threads still do. */
static __inline void envmap_end(void) {
    fflush(envmap_run.toEnvmap);
    fflush(stdout);
    fflush(stderr);
#ifdef __linux__
    /* At SIGTERM, apitrace writes out the calls that it holds. */
    if (!envmap_run.sendsPictures) {
        envmap_raise(15);
        exit(0); /* The program handles that signal itself. */
    }
#endif
#ifdef _WIN32
    _exit(0);
#else
    _Exit(0);
#endif
}

/* The frame's number over 60. A loop that waits for the clock must end, so there the clock moves on: in turn by a
 * millionth of a second, which is enough where only rounding keeps the loop waiting, and by a tick. */
static __inline double envmap_getTime(void) {
    double nudge = 0.0;
    if (!envmap_isRunning()) return glfwGetTime();
    /* Once there is a context, only its thread can hold up a frame. */
    if (glfwGetCurrentContext() || !envmap_run.hasLookedForMarker) {
        if (envmap_run.readingsInARow++ == 0) envmap_run.firstReadingAt = glfwGetTime();
        if (envmap_run.waitsForClock) {
            if (envmap_run.readingsInARow % 8 == 4) nudge = 1e-6;
            if (envmap_run.readingsInARow % 8 == 0) envmap_run.ticks++, envmap_run.hasTickedInFrame = 1;
        } else if (envmap_run.readingsInARow > 20 && glfwGetTime() > envmap_run.firstReadingAt + 1.0) {
            envmap_run.waitsForClock = 1;
            envmap_run.readingsInARow = 0;
        }
    }
    return (double)envmap_run.ticks / 60.0 + envmap_run.clockOffset + nudge;
}

static __inline void envmap_setTime(double seconds) {
    glfwSetTime(seconds);
    if (envmap_isRunning()) envmap_run.clockOffset = seconds - (double)envmap_run.ticks / 60.0;
}

/* Each frame is woken once. A program that waits again draws only when something happens, and nothing will. */
static __inline void envmap_waitEvents(void) {
    double start;
    if (!envmap_isRunning()) {
        glfwWaitEvents();
    } else if (envmap_run.eventWaitsInFrame++ == 0) {
        glfwPollEvents();
    } else {
        start = glfwGetTime();
        glfwWaitEventsTimeout(2.0);
        if (glfwGetTime() < start + 1.9 || envmap_run.framesDrawn == 0) return;
        fputs("waits\n", envmap_run.toEnvmap);
        envmap_end();
    }
}

static __inline void envmap_waitEventsTimeout(double seconds) {
    if (!envmap_isRunning()) {
        glfwWaitEventsTimeout(seconds);
        return;
    }
    if (envmap_run.eventWaitsInFrame++ > 0) envmap_run.ticks++;
    glfwPollEvents();
}

#define ENVMAP_CALL(name, parameters) ((void(ENVMAP_GL*) parameters)glfwGetProcAddress(name))

static __inline int envmap_getInteger(unsigned name) {
    int value = 0;
    ENVMAP_CALL("glGetIntegerv", (unsigned, int*))(name, &value);
    return value;
}

/* <string.h> would take the name `index`. */
static __inline int envmap_contains(const char* text, const char* part) {
    int i;
    for (; *text; text++) {
        for (i = 0; part[i] && text[i] == part[i]; i++) {}
        if (!part[i]) return 1;
    }
    return 0;
}

/* Mesa's software renderer shows the mean of a pixel's samples, and glReadPixels gives only one of them. So this
 * copies the window into a framebuffer object first. */
static __inline void envmap_readMeanOfSamples(int width, int height, void* pixels) {
    enum { readTarget = 0x8CA8, drawTarget = 0x8CA9, drawBinding = 0x8CA6, attachment = 0x8CE0 };
    enum { storageTarget = 0x8D41, storageBinding = 0x8CA7, rgba8 = 0x8058, colourBit = 0x4000, nearest = 0x2600 };
    enum { scissorTest = 0xC11, srgb = 0x8DB9, rgb = 0x1907, unsignedByte = 0x1401 };
    const int oldFramebuffer = envmap_getInteger(drawBinding), oldStorage = envmap_getInteger(storageBinding);
    const int hadScissor = envmap_getInteger(scissorTest), hadSrgb = envmap_getInteger(srgb);
    unsigned copy, storage;
    ENVMAP_CALL("glGenRenderbuffers", (int, unsigned*))(1, &storage);
    ENVMAP_CALL("glBindRenderbuffer", (int, unsigned))(storageTarget, storage);
    ENVMAP_CALL("glRenderbufferStorage", (int, int, int, int))(storageTarget, rgba8, width, height);
    ENVMAP_CALL("glGenFramebuffers", (int, unsigned*))(1, &copy);
    ENVMAP_CALL("glBindFramebuffer", (int, unsigned))(drawTarget, copy);
    ENVMAP_CALL("glFramebufferRenderbuffer", (int, int, int, unsigned))(drawTarget, attachment, storageTarget, storage);
    ENVMAP_CALL("glDisable", (int))(scissorTest);
    ENVMAP_CALL("glDisable", (int))(srgb);

    ENVMAP_CALL("glBlitFramebuffer", (int, int, int, int, int, int, int, int, int, int))
    (0, 0, width, height, 0, 0, width, height, colourBit, nearest);
    ENVMAP_CALL("glBindFramebuffer", (int, unsigned))(readTarget, copy);
    ENVMAP_CALL("glReadPixels", (int, int, int, int, int, int, void*))(0, 0, width, height, rgb, unsignedByte, pixels);

    if (hadScissor) ENVMAP_CALL("glEnable", (int))(scissorTest);
    if (hadSrgb) ENVMAP_CALL("glEnable", (int))(srgb);
    ENVMAP_CALL("glBindFramebuffer", (int, unsigned))(readTarget, 0);
    ENVMAP_CALL("glBindFramebuffer", (int, unsigned))(drawTarget, (unsigned)oldFramebuffer);
    ENVMAP_CALL("glBindRenderbuffer", (int, unsigned))(storageTarget, (unsigned)oldStorage);
    ENVMAP_CALL("glDeleteFramebuffers", (int, unsigned*))(1, &copy);
    ENVMAP_CALL("glDeleteRenderbuffers", (int, unsigned*))(1, &storage);
}

static __inline int envmap_isOnLlvmpipe(void) {
    enum { renderer = 0x1F01 };
    return envmap_contains(((const char*(ENVMAP_GL*)(int))glfwGetProcAddress("glGetString"))(renderer), "llvmpipe");
}

/* The window's pixels, bottom row first. The program's own state is left as it was. */
static __inline void envmap_readWindow(int width, int height, void* pixels) {
    enum { front = 0x404, back = 0x405, drawBuffer = 0xC01, readBuffer = 0xC02, rgb = 0x1907, unsignedByte = 0x1401 };
    enum { packBuffer = 0x88EB, packBufferBinding = 0x88ED, readFramebuffer = 0x8CA8, readFramebufferBinding = 0x8CAA };
    enum { rowLength = 0xD02, skipRows = 0xD03, skipPixels = 0xD04, alignment = 0xD05, sampleCount = 0x80A9 };
    const unsigned packing[4] = {rowLength, skipRows, skipPixels, alignment};
    const int buffer = envmap_getInteger(packBufferBinding), framebuffer = envmap_getInteger(readFramebufferBinding);
    int packed[4], side, i;
    for (i = 0; i < 4; i++) {
        packed[i] = envmap_getInteger(packing[i]);
        ENVMAP_CALL("glPixelStorei", (unsigned, int))(packing[i], packing[i] == alignment ? 1 : 0);
    }
    ENVMAP_CALL("glBindBuffer", (unsigned, int))(packBuffer, 0);
    ENVMAP_CALL("glBindFramebuffer", (unsigned, int))(readFramebuffer, 0);
    side = envmap_getInteger(readBuffer);
    ENVMAP_CALL("glReadBuffer", (int))(envmap_getInteger(drawBuffer) == front ? front : back);

    if (envmap_getInteger(sampleCount) > 1 && envmap_isOnLlvmpipe()) {
        envmap_readMeanOfSamples(width, height, pixels);
    } else {
        ENVMAP_CALL("glReadPixels", (int, int, int, int, unsigned, unsigned, void*))
        (0, 0, width, height, rgb, unsignedByte, pixels);
    }

    ENVMAP_CALL("glReadBuffer", (int))(side);
    ENVMAP_CALL("glBindFramebuffer", (unsigned, int))(readFramebuffer, framebuffer);
    ENVMAP_CALL("glBindBuffer", (unsigned, int))(packBuffer, buffer);
    for (i = 0; i < 4; i++) ENVMAP_CALL("glPixelStorei", (unsigned, int))(packing[i], packed[i]);
}

static __inline void envmap_swapBuffers(struct GLFWwindow* window) {
    enum { multisample = 0x809D, sampleCount = 0x80A9 };
    int width, height, samples = 0;
    size_t size;
    void* pixels = NULL;
    /* envmap tells how many swaps come before the first draw. They are no frames. */
    if (!envmap_isRunning() || envmap_run.blankSwapsLeft-- > 0) {
        glfwSwapBuffers(window);
        return;
    }
    glfwGetFramebufferSize(window, &width, &height);
    size = (size_t)width * (size_t)height * 3;
    if (envmap_run.sendsPictures) pixels = calloc(size, 1);
    if (pixels) {
        envmap_readWindow(width, height, pixels);
        if (envmap_getInteger(multisample)) samples = envmap_getInteger(sampleCount);
    }
    if (envmap_run.framesDrawn == 0) glfwSwapInterval(0);
    glfwSwapBuffers(window);

    fprintf(envmap_run.toEnvmap, "frame %d %d %d %d %d\n", width, height, samples, envmap_run.hasDrawn, pixels != NULL);
    if (pixels) fwrite(pixels, 1, size, envmap_run.toEnvmap);
    fflush(envmap_run.toEnvmap);
    free(pixels);
    if (++envmap_run.framesDrawn == envmap_run.framesWanted) envmap_end();

    if (!envmap_run.hasTickedInFrame) envmap_run.ticks++;
    envmap_run.hasTickedInFrame = 0;
    envmap_run.readingsInARow = envmap_run.marksInFrame = envmap_run.eventWaitsInFrame = 0;
}

/* Tells the recording where the next call of `function` is made. */
static __inline void envmap_mark(const char* function, const char* file, int line) {
    enum { thirdParty = 0x8249, marker = 0x8268, notification = 0x826B };
    char text[1024];
    if (!envmap_isRunning() || envmap_contains(file, "glew.c") || !glfwGetCurrentContext()) return;
    if (envmap_contains(function, "DrawArrays") || envmap_contains(function, "Elements")) envmap_run.hasDrawn = 1;
    /* A program that calls OpenGL is not waiting for the clock, unless it does so without end. */
    if (++envmap_run.marksInFrame < 100000) envmap_run.readingsInARow = 0;
    if (!envmap_run.hasLookedForMarker && !envmap_run.sendsPictures && glfwExtensionSupported("GL_KHR_debug")) {
        envmap_run.insertMarker =
            ENVMAP_CALL("glDebugMessageInsert", (unsigned, unsigned, unsigned, unsigned, int, const char*));
    }
    envmap_run.hasLookedForMarker = 1;
    if (!envmap_run.insertMarker) return;
    snprintf(text, sizeof(text), "envmap.h %s %d %s", function, line, file);
    envmap_run.insertMarker(thirdParty, marker, 0, notification, -1, text);
}

#ifdef __cplusplus
}

/* A call, so that `::glClear` is still a name. */
template <class Function>
inline Function& envmap_marked(Function& function, const char* name, const char* file, int line) {
    envmap_mark(name, file, line);
    return function;
}
#define ENVMAP_MARKED(function) envmap_marked(function, #function, __FILE__, __LINE__)
#else
#define ENVMAP_MARKED(function) (*(envmap_mark(#function, __FILE__, __LINE__), &function))
#endif

#define glfwGetTime envmap_getTime
#define glfwSetTime envmap_setTime
#define glfwSwapBuffers envmap_swapBuffers
#define glfwWaitEvents envmap_waitEvents
#define glfwWaitEventsTimeout envmap_waitEventsTimeout

/* GLEW calls everything after OpenGL 1.1 through this macro. */
#undef GLEW_GET_FUN
#define GLEW_GET_FUN(function) ENVMAP_MARKED(function)

/* Older calls are marked where GLEW is the loader, or may yet turn out to be. glad has macros of the same names. */
#if defined(GLEW_OK)
#define ENVMAP_MARKS_CALLS
#elif !defined(GL_TRUE) && defined(__has_include)
#if __has_include(<GL/glew.h>) && !__has_include(<glad/glad.h>) && !__has_include(<glad/gl.h>)
#define ENVMAP_MARKS_CALLS
#endif
#endif

#ifdef ENVMAP_MARKS_CALLS
/* They need a macro each, which must leave their declarations in glew.h alone. glew.h defines GLEW_OK as 0
 * only after those, so until then ENVMAP_OLD gives the plain name. */
#define ENVMAP_JOIN_NOW(start, end) start##end
#define ENVMAP_JOIN(start, end) ENVMAP_JOIN_NOW(start, end)
#define ENVMAP_OLD_GLEW_OK(function) function
#define ENVMAP_OLD_0(function) ENVMAP_MARKED(function)
#define ENVMAP_OLD(function) ENVMAP_JOIN(ENVMAP_OLD_, GLEW_OK)(function)
#define glBindTexture ENVMAP_OLD(glBindTexture)
#define glBlendFunc ENVMAP_OLD(glBlendFunc)
#define glClear ENVMAP_OLD(glClear)
#define glClearColor ENVMAP_OLD(glClearColor)
#define glClearDepth ENVMAP_OLD(glClearDepth)
#define glClearStencil ENVMAP_OLD(glClearStencil)
#define glColorMask ENVMAP_OLD(glColorMask)
#define glCopyTexImage2D ENVMAP_OLD(glCopyTexImage2D)
#define glCopyTexSubImage2D ENVMAP_OLD(glCopyTexSubImage2D)
#define glCullFace ENVMAP_OLD(glCullFace)
#define glDeleteTextures ENVMAP_OLD(glDeleteTextures)
#define glDepthFunc ENVMAP_OLD(glDepthFunc)
#define glDepthMask ENVMAP_OLD(glDepthMask)
#define glDepthRange ENVMAP_OLD(glDepthRange)
#define glDisable ENVMAP_OLD(glDisable)
#define glDrawArrays ENVMAP_OLD(glDrawArrays)
#define glDrawBuffer ENVMAP_OLD(glDrawBuffer)
#define glDrawElements ENVMAP_OLD(glDrawElements)
#define glEnable ENVMAP_OLD(glEnable)
#define glFrontFace ENVMAP_OLD(glFrontFace)
#define glGenTextures ENVMAP_OLD(glGenTextures)
#define glLineWidth ENVMAP_OLD(glLineWidth)
#define glLogicOp ENVMAP_OLD(glLogicOp)
#define glPixelStorei ENVMAP_OLD(glPixelStorei)
#define glPointSize ENVMAP_OLD(glPointSize)
#define glPolygonMode ENVMAP_OLD(glPolygonMode)
#define glPolygonOffset ENVMAP_OLD(glPolygonOffset)
#define glReadBuffer ENVMAP_OLD(glReadBuffer)
#define glScissor ENVMAP_OLD(glScissor)
#define glStencilFunc ENVMAP_OLD(glStencilFunc)
#define glStencilMask ENVMAP_OLD(glStencilMask)
#define glStencilOp ENVMAP_OLD(glStencilOp)
#define glTexImage1D ENVMAP_OLD(glTexImage1D)
#define glTexImage2D ENVMAP_OLD(glTexImage2D)
#define glTexParameterf ENVMAP_OLD(glTexParameterf)
#define glTexParameterfv ENVMAP_OLD(glTexParameterfv)
#define glTexParameteri ENVMAP_OLD(glTexParameteri)
#define glTexParameteriv ENVMAP_OLD(glTexParameteriv)
#define glTexSubImage2D ENVMAP_OLD(glTexSubImage2D)
#define glViewport ENVMAP_OLD(glViewport)

/* The calls that SOIL2 makes belong to the line that called it. SOIL2's own files are C, and are left alone. */
#if defined(__cplusplus) && defined(__has_include)
#if __has_include(<SOIL2/SOIL2.h>)
#include <SOIL2/SOIL2.h>
#endif
#endif
#ifdef HEADER_SIMPLE_OPENGL_IMAGE_LIBRARY
#define SOIL_load_OGL_cubemap ENVMAP_MARKED(SOIL_load_OGL_cubemap)
#define SOIL_load_OGL_texture ENVMAP_MARKED(SOIL_load_OGL_texture)
#endif
#endif

#endif
