// What plain/ and other/ share besides OpenGL. Link helpers.cpp and ../torus/helpers.cpp.
#include "../torus/helpers.h"

Matrix scaling(float x, float y, float z);
Matrix rotationAboutY(float angle);

// Three floats of position, three of normal and two of texture coordinates for each vertex.
struct Shape {
    std::vector<float> positions, normals, coordinates;
    std::vector<unsigned> indices;
};
Shape makeCube();
Shape makeTorus();

// RGB bytes, `side` texels along each axis. Neither is symmetric, so exchanged or mirrored axes show.
std::vector<unsigned char> makeTiles(int side);
std::vector<unsigned char> makeMarble(int side);

GLuint buildProgram(const char* vertexFile, const char* controlFile, const char* evaluationFile,
                    const char* fragmentFile);
