// Debian has no GLEW for Windows. This loads the few functions that triangle.cpp and habits.cpp call.
#define GLEW_STATIC
#include <GL/glew.h>
#include <GLFW/glfw3.h>

#define FOR_EACH_FUNCTION(DO) \
    DO(AttachShader) DO(BindVertexArray) DO(CompileShader) DO(CreateProgram) \
    DO(CreateShader) DO(GenVertexArrays) DO(GetUniformLocation) DO(LinkProgram) \
    DO(ShaderSource) DO(Uniform1f) DO(UseProgram)
#define DEFINE(name) decltype(__glew##name) __glew##name;
#define LOAD(name) __glew##name = reinterpret_cast<decltype(__glew##name)>(glfwGetProcAddress("gl" #name));

FOR_EACH_FUNCTION(DEFINE)

GLenum GLEWAPIENTRY glewInit() {
    FOR_EACH_FUNCTION(LOAD)
    return GLEW_OK;
}
