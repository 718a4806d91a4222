// A triangle that the clock moves and colours. The tests build it with and without envmap.h, and with these macros:
// SPEED, POINTS (their size), NO_VERTEX_ARRAY, SAMPLES, WRONG_FRAME, FRAME_LIMITER, FRONT, RANDOM and UNREAD_BYTES.
#ifdef _WIN32
#define GLEW_STATIC
#endif
#include <GL/glew.h>
#include <GLFW/glfw3.h>

#include <chrono>
#include <cstdio>

#ifndef SPEED
#define SPEED 1.0
#endif

static void attach(GLuint program, GLenum stage, const char* text) {
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &text, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

int main() {
    if (!glfwInit()) return 1;
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
#ifdef SAMPLES
    glfwWindowHint(GLFW_SAMPLES, SAMPLES);
#endif
    GLFWwindow* window = glfwCreateWindow(150, 120, "triangle", nullptr, nullptr);
    glfwMakeContextCurrent(window);
    if (glewInit() != GLEW_OK) return 1;
    glfwSwapInterval(1);
    std::printf("no end of line");

    GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, R"(#version 430
        uniform float time;
        void main() {
            float angle = 2.1 * gl_VertexID + time;
            gl_Position = vec4(0.6 * cos(angle) + 0.3 * sin(3.0 * time), 0.6 * sin(angle), 0.0, 1.0);
        })");
    attach(program, GL_FRAGMENT_SHADER, R"(#version 430
        uniform float time;
        out vec4 colour;
        void main() { colour = vec4(1.0, fract(time), 0.0, 1.0); })");
    glLinkProgram(program);
    glUseProgram(program);
#ifndef NO_VERTEX_ARRAY
    GLuint vertexArray;
    glGenVertexArrays(1, &vertexArray);
    glBindVertexArray(vertexArray);
#endif
#ifdef FRONT
    glDrawBuffer(GL_FRONT);
#endif
    double start = 0.0;
#ifdef RANDOM
    start = std::chrono::system_clock::now().time_since_epoch().count() % 1000003 / 1000.0;
#endif
#ifdef UNREAD_BYTES
    GLuint buffer;
    auto bytes = std::chrono::system_clock::now();
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof(bytes), &bytes, GL_STATIC_DRAW);
#endif

    for (int frame = 1; !glfwWindowShouldClose(window); frame++) {
        double now = glfwGetTime();
#ifdef FRAME_LIMITER
        while (glfwGetTime() < now + 0.01) {}
#endif
#ifdef WRONG_FRAME
        if (frame == WRONG_FRAME) now += 0.5;
#endif
        glClearColor(0.0f, 0.0f, 0.2f, 1.0f);
        glClear(GL_COLOR_BUFFER_BIT);
        glUniform1f(glGetUniformLocation(program, "time"), static_cast<float>(start + now * SPEED));
#ifdef POINTS
        if (POINTS > 1) glPointSize(POINTS);
        glDrawArrays(GL_POINTS, 0, 3);
#else
        glDrawArrays(GL_TRIANGLES, 0, 3);
#endif
        glfwSwapBuffers(window);
        glfwPollEvents();
    }
}
