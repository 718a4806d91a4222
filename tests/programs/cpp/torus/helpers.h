// What main.cpp needs besides OpenGL. The tests leave this part alone.
#include <GL/glew.h>
#include <GLFW/glfw3.h>

#include <vector>

struct Matrix {
    float cells[16]; // column by column
};
Matrix operator*(const Matrix& left, const Matrix& right);
Matrix perspective(float fieldOfView, float aspect, float nearPlane, float farPlane);
Matrix translation(float x, float y, float z);
Matrix rotationAboutX(float angle);
Matrix inverseTranspose(const Matrix& matrix);

struct Mesh {
    std::vector<float> positions, normals;
    std::vector<unsigned> indices;
};
Mesh makeRing(float centreRadius, float tubeRadius, int steps);
std::vector<float> makeBox();

GLuint buildProgram(const char* vertexFile, const char* fragmentFile);
GLuint loadSky(const char* folder);
