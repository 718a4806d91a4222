#include "helpers.h"

#include <cmath>
#include <fstream>
#include <iterator>
#include <string>

Matrix operator*(const Matrix& left, const Matrix& right) {
    Matrix product = {};
    for (int cell = 0; cell < 16; cell++)
        for (int k = 0; k < 4; k++) product.cells[cell] += left.cells[4 * k + cell % 4] * right.cells[cell / 4 * 4 + k];
    return product;
}

Matrix perspective(float fieldOfView, float aspect, float nearPlane, float farPlane) {
    const float zoom = 1.0f / std::tan(fieldOfView / 2.0f), depth = nearPlane - farPlane;
    return {{zoom / aspect, 0, 0, 0, 0, zoom, 0, 0, 0, 0, (farPlane + nearPlane) / depth, -1,
             0, 0, 2.0f * farPlane * nearPlane / depth, 0}};
}

Matrix translation(float x, float y, float z) { return {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1}}; }

Matrix rotationAboutX(float angle) {
    const float c = std::cos(angle), s = std::sin(angle);
    return {{1, 0, 0, 0, 0, c, s, 0, 0, -s, c, 0, 0, 0, 0, 1}};
}

// Each cofactor over the determinant.
Matrix inverseTranspose(const Matrix& matrix) {
    Matrix result;
    for (int cell = 0; cell < 16; cell++) {
        std::vector<float> m;
        for (int other = 0; other < 16; other++)
            if (other / 4 != cell / 4 && other % 4 != cell % 4) m.push_back(matrix.cells[other]);
        const float minor = m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
                            m[2] * (m[3] * m[7] - m[4] * m[6]);
        result.cells[cell] = (cell / 4 + cell % 4) % 2 ? -minor : minor;
    }
    float determinant = 0.0f;
    for (int cell = 0; cell < 4; cell++) determinant += matrix.cells[cell] * result.cells[cell];
    for (float& cell : result.cells) cell /= determinant;
    return result;
}

Mesh makeRing(float centreRadius, float tubeRadius, int steps) {
    Mesh mesh;
    const float step = 6.2831853f / steps;
    for (int around = 0; around <= steps; around++) {
        for (int along = 0; along <= steps; along++) {
            const float outward = std::cos(along * step), upward = std::sin(along * step);
            const float x = std::cos(around * step), z = -std::sin(around * step);
            const float reach = centreRadius + tubeRadius * outward;
            mesh.positions.insert(mesh.positions.end(), {reach * x, tubeRadius * upward, reach * z});
            mesh.normals.insert(mesh.normals.end(), {outward * x, upward, outward * z});
            const unsigned here = around * (steps + 1) + along, beside = here + steps + 1;
            if (around < steps && along < steps)
                mesh.indices.insert(mesh.indices.end(), {here, beside, here + 1, here + 1, beside, beside + 1});
        }
    }
    return mesh;
}

// Each digit is a corner, whose three bits are x, y and z. The triangles face inward.
std::vector<float> makeBox() {
    std::vector<float> positions;
    for (const char corner : std::string("201132153573547467406026237762041145"))
        for (int bit = 1; bit <= 4; bit *= 2) positions.push_back((corner - '0') & bit ? 1.0f : -1.0f);
    return positions;
}

static std::string readFile(const std::string& name) {
    std::ifstream file(name, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {});
}

static void attach(GLuint program, GLenum stage, const char* file) {
    const std::string text = readFile(file);
    const char* start = text.c_str();
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &start, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

GLuint buildProgram(const char* vertexFile, const char* fragmentFile) {
    const GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, vertexFile);
    attach(program, GL_FRAGMENT_SHADER, fragmentFile);
    glLinkProgram(program);
    return program;
}

// The faces are uncompressed, and their texels are the last bytes of their files.
GLuint loadSky(const char* folder) {
    const int side = 64;
    GLuint texture;
    GLenum target = GL_TEXTURE_CUBE_MAP_POSITIVE_X;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_CUBE_MAP, texture);
    for (const char* face : {"xp", "xn", "yp", "yn", "zp", "zn"}) {
        const std::string bytes = readFile(std::string(folder) + "/" + face + ".ppm");
        if (bytes.empty()) return 0;
        const char* texels = &bytes[bytes.size() - side * side * 3];
        glTexImage2D(target++, 0, GL_RGB8, side, side, 0, GL_RGB, GL_UNSIGNED_BYTE, texels);
    }
    glGenerateMipmap(GL_TEXTURE_CUBE_MAP);
    glTexParameteri(GL_TEXTURE_CUBE_MAP, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    for (GLenum axis : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R})
        glTexParameteri(GL_TEXTURE_CUBE_MAP, axis, GL_CLAMP_TO_EDGE);
    return texture;
}
