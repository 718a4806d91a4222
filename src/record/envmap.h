// envmap.h: lets `envmap diff` and `envmap check` set your program's clock and name your lines.
// It does nothing unless envmap runs the program. Include it after your other headers, in each file
// that calls OpenGL. Or give the compiler `-include envmap.h` (Visual Studio: `/FI envmap.h`).
#ifndef ENVMAP_H
#define ENVMAP_H

#ifndef GL_VERSION_3_0
#include <GL/glew.h>
#endif
#include <GLFW/glfw3.h>
#ifdef __has_include
#if __has_include(<SOIL2/SOIL2.h>)
#include <SOIL2/SOIL2.h>
#endif
#endif

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <unistd.h>
#endif

#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4996) // getenv
#endif

namespace envmap {

struct Run {
    long lastFrame = 0; // 0 unless envmap runs the program
    bool sendsPictures = false, hasDrawn = false;
    long frame = 1, blankSwaps = 0, timesAsked = 0;
    double clockOffset = 0.0;
    FILE* toEnvmap = nullptr;

    Run() {
        const char* frames = std::getenv("ENVMAP_FRAMES");
        if (!frames) return;
        lastFrame = std::atol(frames);
        sendsPictures = std::getenv("ENVMAP_PICTURES") != nullptr;
        if (const char* start = std::getenv("ENVMAP_CLOCK_START")) clockOffset = std::atof(start);
        // A copy of standard output, which stays ours if the program redirects its own.
#ifdef _WIN32
        toEnvmap = _fdopen(_dup(1), "wb");
        _setmode(_fileno(toEnvmap), _O_BINARY);
#else
        toEnvmap = fdopen(dup(1), "wb");
#endif
#ifndef GLEW_GET_FUN
        hasDrawn = true; // Without GLEW, draws cannot be seen from here.
#endif
        std::fputs("envmap.h starts\n", toEnvmap);
        std::fflush(toEnvmap);
    }
};

inline Run& run() {
    static Run only;
    return only;
}
static const Run& startedBeforeMain = run();

inline double getTime() {
    if (!run().lastFrame) return glfwGetTime();
    // A loop that waits for the clock must end.
    if (++run().timesAsked > 100000) run().clockOffset += 0.0001;
    return run().frame / 60.0 + run().clockOffset;
}

inline void setTime(double time) {
    glfwSetTime(time);
    run().clockOffset = time - run().frame / 60.0;
}

// The window's pixels, bottom row first. The program's own state is left as it was.
inline std::vector<unsigned char> readWindow(int width, int height) {
    const GLenum packing[] = {GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS};
    GLint packed[4], framebuffer, buffer, side, drawnSide;
    for (int i = 0; i < 4; i++) {
        glGetIntegerv(packing[i], &packed[i]);
        glPixelStorei(packing[i], i == 0 ? 1 : 0);
    }
    glGetIntegerv(GL_PIXEL_PACK_BUFFER_BINDING, &buffer);
    glGetIntegerv(GL_READ_FRAMEBUFFER_BINDING, &framebuffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
    glGetIntegerv(GL_READ_BUFFER, &side);
    glGetIntegerv(GL_DRAW_BUFFER, &drawnSide);
    glReadBuffer(drawnSide == GL_FRONT ? GL_FRONT : GL_BACK);

    std::vector<unsigned char> pixels(static_cast<size_t>(width) * height * 3);
    glReadPixels(0, 0, width, height, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());

    glReadBuffer(side);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    for (int i = 0; i < 4; i++) glPixelStorei(packing[i], packed[i]);
    return pixels;
}

inline void swapBuffers(GLFWwindow* window) {
    // A few swaps before the first draw are no frames.
    if (!run().lastFrame || (!run().hasDrawn && ++run().blankSwaps < 8)) return glfwSwapBuffers(window);
    int width, height;
    GLint samples = 0;
    glfwGetFramebufferSize(window, &width, &height);
    std::vector<unsigned char> pixels;
    if (run().sendsPictures) {
        pixels = readWindow(width, height);
        if (glIsEnabled(GL_MULTISAMPLE)) glGetIntegerv(GL_SAMPLES, &samples);
    }
    if (run().frame == 1) glfwSwapInterval(0);
    glfwSwapBuffers(window);

    std::fprintf(run().toEnvmap, "envmap.h frame %d %d %d %d\n", width, height, samples, !pixels.empty());
    std::fwrite(pixels.data(), 1, pixels.size(), run().toEnvmap);
    std::fflush(run().toEnvmap);
    run().timesAsked = 0;
    if (run().frame++ == run().lastFrame) std::exit(EXIT_SUCCESS);
}

// Tells the recording where the next call of `function` is made.
inline void mark(const char* function, const char* file, int line) {
    if (!run().lastFrame) return;
    if (std::strstr(function, "DrawArrays") || std::strstr(function, "Elements")) run().hasDrawn = true;
#ifdef GLEW_GET_FUN
    if (run().sendsPictures || !glDebugMessageInsert) return;
    const std::string text = "envmap.h " + std::string(function) + " " + std::to_string(line) + " " + file;
    glDebugMessageInsert(
        GL_DEBUG_SOURCE_THIRD_PARTY, GL_DEBUG_TYPE_MARKER, 0, GL_DEBUG_SEVERITY_NOTIFICATION, -1, text.c_str());
#else
    (void)file, (void)line;
#endif
}

} // namespace envmap

#ifdef _MSC_VER
#pragma warning(pop)
#endif

#define glfwGetTime envmap::getTime
#define glfwSetTime envmap::setTime
#define glfwSwapBuffers envmap::swapBuffers

#ifdef GLEW_GET_FUN
#define ENVMAP_MARKED(function) (envmap::mark(#function, __FILE__, __LINE__), function)
// GLEW calls everything after OpenGL 1.1 through this macro. Older functions need one each.
#undef GLEW_GET_FUN
#define GLEW_GET_FUN(function) ENVMAP_MARKED(function)
#define glBindTexture ENVMAP_MARKED(glBindTexture)
#define glBlendFunc ENVMAP_MARKED(glBlendFunc)
#define glClear ENVMAP_MARKED(glClear)
#define glClearColor ENVMAP_MARKED(glClearColor)
#define glClearDepth ENVMAP_MARKED(glClearDepth)
#define glColorMask ENVMAP_MARKED(glColorMask)
#define glCullFace ENVMAP_MARKED(glCullFace)
#define glDeleteTextures ENVMAP_MARKED(glDeleteTextures)
#define glDepthFunc ENVMAP_MARKED(glDepthFunc)
#define glDepthMask ENVMAP_MARKED(glDepthMask)
#define glDepthRange ENVMAP_MARKED(glDepthRange)
#define glDisable ENVMAP_MARKED(glDisable)
#define glDrawArrays ENVMAP_MARKED(glDrawArrays)
#define glDrawBuffer ENVMAP_MARKED(glDrawBuffer)
#define glDrawElements ENVMAP_MARKED(glDrawElements)
#define glEnable ENVMAP_MARKED(glEnable)
#define glFrontFace ENVMAP_MARKED(glFrontFace)
#define glGenTextures ENVMAP_MARKED(glGenTextures)
#define glLineWidth ENVMAP_MARKED(glLineWidth)
#define glLogicOp ENVMAP_MARKED(glLogicOp)
#define glPixelStorei ENVMAP_MARKED(glPixelStorei)
#define glPointSize ENVMAP_MARKED(glPointSize)
#define glPolygonMode ENVMAP_MARKED(glPolygonMode)
#define glPolygonOffset ENVMAP_MARKED(glPolygonOffset)
#define glReadBuffer ENVMAP_MARKED(glReadBuffer)
#define glScissor ENVMAP_MARKED(glScissor)
#define glStencilFunc ENVMAP_MARKED(glStencilFunc)
#define glStencilMask ENVMAP_MARKED(glStencilMask)
#define glStencilOp ENVMAP_MARKED(glStencilOp)
#define glTexImage1D ENVMAP_MARKED(glTexImage1D)
#define glTexImage2D ENVMAP_MARKED(glTexImage2D)
#define glTexParameterf ENVMAP_MARKED(glTexParameterf)
#define glTexParameterfv ENVMAP_MARKED(glTexParameterfv)
#define glTexParameteri ENVMAP_MARKED(glTexParameteri)
#define glTexSubImage2D ENVMAP_MARKED(glTexSubImage2D)
#define glViewport ENVMAP_MARKED(glViewport)
#ifdef HEADER_SIMPLE_OPENGL_IMAGE_LIBRARY
#define SOIL_load_OGL_cubemap ENVMAP_MARKED(SOIL_load_OGL_cubemap)
#define SOIL_load_OGL_texture ENVMAP_MARKED(SOIL_load_OGL_texture)
#endif
#endif

#endif
