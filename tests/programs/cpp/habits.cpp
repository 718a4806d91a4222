// One triangle, drawn by a program with the habits that its file name holds, such as `waits` or `blinks+late-viewport`.
// With INCLUDE_LAST, envmap.h comes after the function that draws, as it would after a mesh.h.
#ifdef _WIN32
#define GLEW_STATIC
#endif
#include <GL/glew.h>
#include <GLFW/glfw3.h>

#include <cassert>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

// Ordinary names, which the header must leave free.
bool pause = false;
int envmap = 0;

static std::string name;
static std::thread worker;
static GLuint program;

static bool has(const char* habit) { return name.find(habit) != std::string::npos; }

static void attach(GLenum stage, const char* text) {
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &text, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

static void drawTriangle(double shift) {
    glUseProgram(program);
    glUniform1f(glGetUniformLocation(program, "shift"), static_cast<float>(shift));
    glUniform1f(glGetUniformLocation(program, "steps"), has("slow-draw") ? 60000.0f : 0.0f);
    glDrawArrays(GL_TRIANGLES, 0, has("slow-draw") ? 30000 : 3);
    glUseProgram(0);
}

#ifdef INCLUDE_LAST
#include "envmap.h"
#endif

static void chatter() {
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) std::printf("frame 1 1 0 1 1\n"), std::fflush(stdout);
}

static double shiftInFrame(int frame) {
    if (has("blinks")) return static_cast<int>(glfwGetTime() / 1.5) % 2 * 0.3;
    if (has("counts")) return frame / 2000 % 2 * 0.3;
    if (has("appears")) return glfwGetTime() < 0.5 ? 9.0 : 0.0;
    return has("moves") ? 0.5 * std::sin(glfwGetTime()) : 0.0;
}

int main(int, char** arguments) {
    name = arguments[0];
    name = name.substr(name.find_last_of("/\\") + 1);
    if (!glfwInit()) return 1;
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    if (has("no-depth")) glfwWindowHint(GLFW_DEPTH_BITS, 0), glfwWindowHint(GLFW_STENCIL_BITS, 0);
    GLFWwindow* window = glfwCreateWindow(120, 100, "habits", nullptr, nullptr);
    glfwMakeContextCurrent(window);
    while (has("unseen")) glfwSwapBuffers(window);
    if (glewInit() != GLEW_OK) return 1;

    program = glCreateProgram();
    attach(GL_VERTEX_SHADER, R"(#version 430
        uniform float shift;
        void main() { gl_Position = vec4(0.6 * cos(2.1 * gl_VertexID) + shift, 0.6 * sin(2.1 * gl_VertexID), shift, 1); })");
    attach(GL_FRAGMENT_SHADER, R"(#version 430
        uniform float shift, steps;
        out vec4 colour;
        void main() {
            colour = vec4(1.0, fract(shift), 0.0, 1.0);
            for (int i = 0; i < steps; i++) colour.b = sin(colour.b + gl_FragCoord.x);
        })");
    glLinkProgram(program);
    GLuint vertexArray, texture;
    glGenVertexArrays(1, &vertexArray);
    ::glBindVertexArray(has("no-array") ? 0 : vertexArray);
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    if (has("stencil")) glEnable(GL_STENCIL_TEST), glStencilFunc(GL_NEVER, 0, 255);
    if (has("two")) glEnable(GL_DEPTH_TEST);
    if (has("thread")) worker = std::thread(chatter);
    if (has("blank-swap")) glfwSwapBuffers(window);
    std::vector<unsigned> photo(has("reloads") ? 2048 * 2048 : 0);
    for (unsigned& texel : photo) texel = envmap = static_cast<int>(1664525u * envmap + 1013904223u);

    for (int frame = 1; !glfwWindowShouldClose(window); frame++) {
        const double start = glfwGetTime();
        // Only the program's own window shows this: it is not drawn while apitrace records.
        if (has("shy")) glClearColor(std::getenv("APITRACE_BACKTRACE") ? 0.0f : 1.0f, 0.0f, 0.0f, 1.0f);
        ::glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        if (has("reloads")) glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 2048, 2048, 0, GL_RGBA, GL_UNSIGNED_BYTE, photo.data());
        if (has("unused-time")) glUseProgram(program), glUniform1f(-1, static_cast<float>(start));
        if (!has("starts-empty") || start > 0.3) drawTriangle(shiftInFrame(frame));
        if (has("two")) drawTriangle(0.2);
        glfwSwapBuffers(window);

        assert(!has("asserts"));
        if (has("crashes")) *static_cast<volatile int*>(nullptr) = 1;
        if (has("late-viewport")) glViewport(0, 0, 60, 50);
        has("waits") ? glfwWaitEvents() : glfwPollEvents();
        while (has("rests") && !glfwWindowShouldClose(window)) glfwWaitEvents();
        while (has("hangs")) std::this_thread::sleep_for(std::chrono::hours(1));
        while (has("sleeps") && glfwGetTime() < start + 1.0 / 60) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        while (has("polls") && glfwGetTime() < start + 1.0 / 30) glfwPollEvents();
    }
}
