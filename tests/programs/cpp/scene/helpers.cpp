#include "helpers.h"

#include <cmath>
#include <fstream>
#include <iterator>
#include <string>

Matrix scaling(float x, float y, float z) { return {{x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, 0, 0, 0, 1}}; }

Matrix rotationAboutY(float angle) {
    const float c = std::cos(angle), s = std::sin(angle);
    return {{c, 0, -s, 0, 0, 1, 0, 0, s, 0, c, 0, 0, 0, 0, 1}};
}

// From -1 to 1. Each face has its own four corners, because their normals differ.
Shape makeCube() {
    Shape cube;
    for (unsigned face = 0; face < 6; face++) {
        const unsigned axis = face / 2, first = 4 * face;
        const float side = face % 2 ? -1.0f : 1.0f;
        for (int corner = 0; corner < 4; corner++) {
            const float s = corner % 2, t = corner / 2;
            float position[3], normal[3] = {};
            position[axis] = normal[axis] = side;
            position[(axis + 1) % 3] = side * (2.0f * s - 1.0f);
            position[(axis + 2) % 3] = 2.0f * t - 1.0f;
            cube.positions.insert(cube.positions.end(), position, position + 3);
            cube.normals.insert(cube.normals.end(), normal, normal + 3);
            cube.coordinates.insert(cube.coordinates.end(), {2.0f * s, 2.0f * t}); // past 1, so wrapping shows
        }
        cube.indices.insert(cube.indices.end(), {first, first + 1, first + 2, first + 2, first + 1, first + 3});
    }
    return cube;
}

Shape makeTorus() {
    const int steps = 16;
    const Mesh ring = makeRing(0.7f, 0.3f, steps);
    Shape torus = {ring.positions, ring.normals, {}, ring.indices};
    for (float around = 0; around <= steps; around++)
        for (float along = 0; along <= steps; along++)
            torus.coordinates.insert(torus.coordinates.end(), {around / steps, along / steps});
    return torus;
}

std::vector<unsigned char> makeTiles(int side) {
    std::vector<unsigned char> texels;
    for (int at = 0; at < side * side; at++) {
        const int x = at % side, y = at / side, shade = (x / 2 + y / 2) % 2 ? 255 : 140;
        for (int value : {shade, shade - 60 * x / side, shade - 120 * y / side}) texels.push_back(value);
    }
    return texels;
}

std::vector<unsigned char> makeMarble(int side) {
    std::vector<unsigned char> texels;
    for (int at = 0; at < side * side * side; at++) {
        const int x = at % side, y = at / side % side, z = at / side / side;
        for (int value : {(x + y) % 3 ? 255 : 90, 60 + 190 * y / side, 40 + 210 * z / side}) texels.push_back(value);
    }
    return texels;
}

static void attach(GLuint program, GLenum stage, const char* name) {
    std::ifstream file(name, std::ios::binary);
    const std::string text(std::istreambuf_iterator<char>(file), {});
    const char* start = text.c_str();
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &start, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

GLuint buildProgram(const char* vertexFile, const char* controlFile, const char* evaluationFile,
                    const char* fragmentFile) {
    const GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, vertexFile);
    attach(program, GL_TESS_CONTROL_SHADER, controlFile);
    attach(program, GL_TESS_EVALUATION_SHADER, evaluationFile);
    attach(program, GL_FRAGMENT_SHADER, fragmentFile);
    glLinkProgram(program);
    return program;
}
