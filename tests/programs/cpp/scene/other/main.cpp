// The picture of ../plain, as another person might write it: only the results agree, not the calls or the names.
#include "../helpers.h"

#include <cstddef>

namespace {

const int WIDTH = 200, HEIGHT = 160, SHADOW_SIZE = 256, TEXTURE_SIZE = 8;

struct Vertex {
    float uv[2], xyz[3], facing[3];
};

// Laid out as the shaders' std140 block.
struct Camera {
    Matrix view, proj, sunViewProj;
    float sunPosition[4];
};

struct Geometry {
    GLuint vao;
    GLsizei count;
};

enum Material { VOLUME, SOLID, IMAGE };

struct Entity {
    Geometry geometry;
    Matrix model;
    Material material;
    float alpha;
};

GLuint createBuffer(GLenum target, size_t bytes, const void* data) {
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, bytes, data, GL_STATIC_DRAW);
    return buffer;
}

void describeInput(GLuint location, GLint floats, GLsizei stride, size_t offset) {
    glEnableVertexAttribArray(location);
    glVertexAttribPointer(location, floats, GL_FLOAT, GL_FALSE, stride, reinterpret_cast<void*>(offset));
}

// Leaves the new vertex array bound, so that the caller can add inputs.
Geometry createGeometry(const Shape& shape) {
    std::vector<Vertex> vertices;
    for (size_t i = 0; i < shape.positions.size() / 3; i++) {
        const float *uv = &shape.coordinates[2 * i], *p = &shape.positions[3 * i], *n = &shape.normals[3 * i];
        vertices.push_back({{uv[0], uv[1]}, {p[0], p[1], p[2]}, {n[0], n[1], n[2]}});
    }
    const std::vector<GLushort> indices(shape.indices.begin(), shape.indices.end());
    Geometry geometry = {0, static_cast<GLsizei>(indices.size())};
    glGenVertexArrays(1, &geometry.vao);
    glBindVertexArray(geometry.vao);
    createBuffer(GL_ELEMENT_ARRAY_BUFFER, indices.size() * sizeof(GLushort), indices.data());
    createBuffer(GL_ARRAY_BUFFER, vertices.size() * sizeof(Vertex), vertices.data());
    describeInput(0, 3, sizeof(Vertex), offsetof(Vertex, xyz));
    describeInput(1, 2, sizeof(Vertex), offsetof(Vertex, uv));
    describeInput(2, 3, sizeof(Vertex), offsetof(Vertex, facing));
    return geometry;
}

// Each texture keeps a unit of its own for the whole run.
GLuint createTexture(GLuint unit, GLenum target) {
    GLuint texture;
    glGenTextures(1, &texture);
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(target, texture);
    return texture;
}

GLuint createSampler(GLuint unit, GLint minify, GLint magnify) {
    GLuint sampler;
    glGenSamplers(1, &sampler);
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, minify);
    glSamplerParameteri(sampler, GL_TEXTURE_MAG_FILTER, magnify);
    glBindSampler(unit, sampler);
    return sampler;
}

class Renderer {
public:
    Renderer() {
        const float shifts[4][3] = {{-2.4f, 0.0f, 0.0f}, {-1.6f, 0.1f, 0.2f}, {-0.8f, 0.2f, 0.4f}, {0.0f, 0.3f, 0.6f}};
        fence = createGeometry(makeCube());
        createBuffer(GL_ARRAY_BUFFER, sizeof(shifts), shifts);
        describeInput(5, 3, sizeof(shifts[0]), 0);
        glVertexAttribDivisor(5, 1);
        glGenVertexArrays(1, &emptyVao);
        createCamera();
        createTextures();
        glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
        glPolygonOffset(3.0f, 8.0f);
        glPatchParameteri(GL_PATCH_VERTICES, 4);
        glEnable(GL_CULL_FACE);
        glEnable(GL_DEPTH_TEST);
    }

    void render(int frame) {
        const float t = 0.05f * frame;
        const Matrix spin = rotationAboutY(t + 0.4f) * scaling(0.6f, 0.6f, 0.6f);
        const Entity hoop = {donut, translation(-1.4f, 1.3f, -0.2f) * rotationAboutX(t + 0.3f), VOLUME, 1.0f};
        const Entity block = {box, translation(1.3f, 0.8f, -0.8f) * spin, SOLID, 1.0f};
        const Entity ground = {box, translation(0.0f, -0.1f, 0.0f) * scaling(3.0f, 0.1f, 3.0f), IMAGE, 1.0f};
        const Entity pane = {box, translation(1.5f, 0.7f, 2.0f) * scaling(0.7f, 0.6f, 0.1f), SOLID, 0.5f};

        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, sunTarget);
        glViewport(0, 0, SHADOW_SIZE, SHADOW_SIZE);
        glClear(GL_DEPTH_BUFFER_BIT);
        glEnable(GL_POLYGON_OFFSET_FILL);
        for (const Entity& caster : {hoop, block}) {
            use(casterShader, caster.model);
            submit(caster.geometry);
        }
        glDisable(GL_POLYGON_OFFSET_FILL);

        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
        glViewport(0, 0, WIDTH, HEIGHT);
        glClearColor(0.1f, 0.15f, 0.3f, 1.0f);
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);

        use(bannerShader, translation(0.0f, 2.4f, -2.0f));
        glUniform1f(glGetUniformLocation(bannerShader, "uTime"), t);
        glBindVertexArray(emptyVao);
        glDrawArrays(GL_PATCHES, 0, 4);

        use(fenceShader, translation(0.2f, 0.4f, 1.9f));
        glBindVertexArray(fence.vao);
        glDrawElementsInstanced(GL_TRIANGLES, fence.count, GL_UNSIGNED_SHORT, nullptr, 4);

        for (const Entity& entity : {hoop, block, ground}) shade(entity);
        glEnable(GL_BLEND);
        shade(pane);
        glDisable(GL_BLEND);
    }

private:
    void createCamera() {
        const Matrix sunView = translation(0.0f, 0.0f, -9.0f) * rotationAboutX(1.0f) * rotationAboutY(0.7f);
        const Camera camera = {translation(0.0f, -0.4f, -7.0f) * rotationAboutX(0.5f),
                               perspective(0.9f, static_cast<float>(WIDTH) / HEIGHT, 0.5f, 50.0f),
                               perspective(1.1f, 1.0f, 2.0f, 20.0f) * sunView,
                               {-3.1f, 7.6f, 3.7f, 1.0f}};
        glBindBufferBase(GL_UNIFORM_BUFFER, 1, createBuffer(GL_UNIFORM_BUFFER, sizeof(camera), &camera));
    }

    void createTextures() {
        const int n = TEXTURE_SIZE;
        createTexture(0, GL_TEXTURE_3D);
        glTexStorage3D(GL_TEXTURE_3D, 1, GL_RGB8, n, n, n);
        glTexSubImage3D(GL_TEXTURE_3D, 0, 0, 0, 0, n, n, n, GL_RGB, GL_UNSIGNED_BYTE, makeMarble(n).data());
        createSampler(0, GL_LINEAR, GL_LINEAR);

        createTexture(3, GL_TEXTURE_2D);
        glTexStorage2D(GL_TEXTURE_2D, 4, GL_RGB8, n, n);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, n, n, GL_RGB, GL_UNSIGNED_BYTE, makeTiles(n).data());
        glGenerateMipmap(GL_TEXTURE_2D);
        createSampler(3, GL_NEAREST_MIPMAP_LINEAR, GL_NEAREST);

        const GLuint sunDepth = createTexture(4, GL_TEXTURE_2D);
        glTexStorage2D(GL_TEXTURE_2D, 1, GL_DEPTH_COMPONENT24, SHADOW_SIZE, SHADOW_SIZE);
        glSamplerParameteri(createSampler(4, GL_LINEAR, GL_LINEAR), GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
        glGenFramebuffers(1, &sunTarget);
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, sunTarget);
        glFramebufferTexture2D(GL_DRAW_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, sunDepth, 0);
        glDrawBuffer(GL_NONE);
    }

    static void use(GLuint shader, const Matrix& model) {
        glUseProgram(shader);
        glUniformMatrix4fv(glGetUniformLocation(shader, "uModel"), 1, GL_FALSE, model.cells);
    }

    static void submit(const Geometry& geometry) {
        glBindVertexArray(geometry.vao);
        glDrawElements(GL_TRIANGLES, geometry.count, GL_UNSIGNED_SHORT, nullptr);
    }

    void shade(const Entity& entity) {
        use(surfaceShader, entity.model);
        glUniform1i(glGetUniformLocation(surfaceShader, "uMaterial"), entity.material);
        glUniform1f(glGetUniformLocation(surfaceShader, "uAlpha"), entity.alpha);
        submit(entity.geometry);
    }

    GLuint surfaceShader = buildProgram("surface.vert", "surface.frag");
    GLuint bannerShader = buildProgram("banner.vert", "banner.tesc", "banner.tese", "unlit.frag");
    GLuint fenceShader = buildProgram("fence.vert", "unlit.frag");
    GLuint casterShader = buildProgram("caster.vert", "caster.frag");
    Geometry donut = createGeometry(makeTorus()), box = createGeometry(makeCube()), fence;
    GLuint emptyVao, sunTarget;
};

} // namespace

int main() {
    if (!glfwInit()) return 1;
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    GLFWwindow* window = glfwCreateWindow(WIDTH, HEIGHT, "yard", nullptr, nullptr);
    glfwMakeContextCurrent(window);
    if (glewInit() != GLEW_OK) return 1;
    Renderer renderer;
    for (int frame = 1; !glfwWindowShouldClose(window); frame++) {
        renderer.render(frame);
        glfwSwapBuffers(window);
        glfwPollEvents();
    }
}
