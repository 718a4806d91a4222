// 2,000 small triangles, each a draw with a matrix of its own. It ends after 300 frames.
#include <GL/glew.h>
#include <GLFW/glfw3.h>

int main() {
    glfwInit();
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    GLFWwindow* window = glfwCreateWindow(800, 800, "many draws", nullptr, nullptr);
    glfwMakeContextCurrent(window);
    glewInit();
    const char* texts[] = {
        "#version 430\nuniform mat4 m; void main() { gl_Position = m * vec4(gl_VertexID == 1, gl_VertexID == 2, 0, 1); }",
        "#version 430\nout vec4 colour; void main() { colour = vec4(1, 0.6, 0, 1); }"};
    const GLuint program = glCreateProgram();
    for (int stage = 0; stage < 2; stage++) {
        const GLuint shader = glCreateShader(stage ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1, &texts[stage], nullptr);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    glUseProgram(program);
    GLuint vertexArray;
    glGenVertexArrays(1, &vertexArray);
    glBindVertexArray(vertexArray);
    glClearColor(0.1f, 0.2f, 0.4f, 1.0f);
    const GLint location = glGetUniformLocation(program, "m");
    for (int frame = 0; frame < 300; frame++) {
        glClear(GL_COLOR_BUFFER_BIT);
        for (int draw = 0; draw < 2000; draw++) {
            const float x = draw % 50 / 25.0f - 1.0f + frame / 3000.0f, y = draw / 50 / 20.0f - 1.0f;
            const float matrix[16] = {0.03f, 0, 0, 0, 0, 0.03f, 0, 0, 0, 0, 1, 0, x, y, 0, 1};
            glUniformMatrix4fv(location, 1, GL_FALSE, matrix);
            glDrawArrays(GL_TRIANGLES, 0, 3);
        }
        glfwSwapBuffers(window);
        glfwPollEvents();
    }
}
