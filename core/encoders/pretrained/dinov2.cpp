#include "core/encoders/pretrained/dinov2.h"

#include "core/encoders/pretrained/onnx_graph.h"

#include <cmath>
#include <numbers>

namespace understudy {
namespace {

using namespace onnx;

struct Sizes {
    qint64 width = 0;
    qint64 heads = 0;
    qint64 patch = 0;
    qint64 grid = 0; ///< The patches along a side.

    qint64 tokens() const { return 1 + grid * grid; }
};

/// The class token and the patches with their positions, one token in each row.
Name embed(Graph& g, const Sizes& sizes) {
    const Name table = "embeddings.position_embeddings";
    requireFittingWeights(g.shapeOf(table).size() == 3);
    const qint64 trained = std::llround(std::sqrt(std::max(0.0, g.shapeOf(table)[1] - 1.0)));
    const Name positions = g.weight(table);
    Name places =
        g.reshape(g.slice(positions, 1, 1 + trained * trained), {1, trained, trained, sizes.width});
    places = g.node(
        "Resize",
        {g.permute(places, {0, 3, 1, 2}), "", "", g.list({1, sizes.width, sizes.grid, sizes.grid})},
        textAttribute("mode", "cubic"));
    const Name layer = "embeddings.patch_embeddings.projection";
    Name patches =
        g.node("Conv", {"images", g.weight(layer + ".weight"), g.weight(layer + ".bias")},
               listAttribute("strides", {sizes.patch, sizes.patch}));
    patches =
        g.permute(g.reshape(g.node("Add", {patches, places}), {0, sizes.width, -1}), {0, 2, 1});
    const Name first = g.node("Add", {g.weight("embeddings.cls_token"), g.slice(positions, 0, 1)});
    const Name firsts = g.node("Expand", {first, g.node("Shape", {g.slice(patches, 0, 1)})});
    return g.reshape(g.node("Concat", {firsts, patches}, wholeAttribute("axis", 1)),
                     {-1, sizes.width});
}

Name normalise(Graph& g, const Name& x, const Name& layer) {
    return g.node("LayerNormalization", {x, g.weight(layer + ".weight"), g.weight(layer + ".bias")},
                  realAttribute("epsilon", 1e-6F));
}

/// Each image's first token.
Name classTokens(Graph& g, const Sizes& sizes, const Name& x) {
    return g.reshape(g.slice(g.reshape(x, {-1, sizes.tokens(), sizes.width}), 0, 1),
                     {-1, sizes.width});
}

/// Gives a row for each token, or only for the class tokens.
Name attend(Graph& g, const Sizes& sizes, const Name& x, const Name& layer, bool onlyClass) {
    const qint64 depth = sizes.width / sizes.heads;
    const auto heads = [&](const char* part, const Shape& order, bool all = true) {
        const Name rows = g.linear(all ? x : classTokens(g, sizes, x), layer + "attention." + part);
        return g.permute(g.reshape(rows, {-1, all ? sizes.tokens() : 1, sizes.heads, depth}),
                         order);
    };
    Name scores =
        g.node("MatMul", {heads("query", {0, 2, 1, 3}, !onlyClass), heads("key", {0, 2, 3, 1})});
    scores = g.node("Softmax", {g.node("Mul", {scores, g.real(1 / std::sqrt(depth))})});
    const Name mixed = g.node("MatMul", {scores, heads("value", {0, 2, 1, 3})});
    return g.linear(g.reshape(g.permute(mixed, {0, 2, 1, 3}), {-1, sizes.width}),
                    layer + "output.dense");
}

/// In the form that the runtime recognises and fuses.
Name gelu(Graph& g, const Name& x) {
    const Name erf = g.node("Erf", {g.node("Div", {x, g.real(std::numbers::sqrt2)})});
    return g.node("Mul", {g.node("Mul", {x, g.node("Add", {erf, g.real(1)})}), g.real(0.5)});
}

} // namespace

QByteArray dinov2ToOnnx(const QByteArray& safetensors, int heads, int side) {
    Graph g(safetensors);
    const Shape filters = g.shapeOf("embeddings.patch_embeddings.projection.weight");
    requireFittingWeights(filters.size() == 4 && filters[2] > 0 && side % filters[2] == 0 &&
                          filters[0] > 0 && filters[0] % heads == 0);
    const Sizes sizes{filters[0], heads, filters[2], side / filters[2]};
    const auto layerName = [](int index) -> Name {
        return "encoder.layer." + QByteArray::number(index) + '.';
    };
    const auto exists = [&](int index) { return g.has(layerName(index) + "norm1.weight"); };
    requireFittingWeights(exists(0));
    Name x = embed(g, sizes);
    for (int index = 0; exists(index); ++index) {
        const Name layer = layerName(index);
        const auto add = [&](const Name& change, const char* scale) {
            x = g.node("Add", {x, g.node("Mul", {change, g.weight(layer + scale)})});
        };
        // Only the class tokens leave the last layer, so it skips the others.
        const bool last = !exists(index + 1);
        const Name attended =
            attend(g, sizes, normalise(g, x, layer + "norm1"), layer + "attention.", last);
        if (last)
            x = classTokens(g, sizes, x);
        add(attended, "layer_scale1.lambda1");
        const Name hidden = g.linear(normalise(g, x, layer + "norm2"), layer + "mlp.fc1");
        add(g.linear(gelu(g, hidden), layer + "mlp.fc2"), "layer_scale2.lambda1");
    }
    x = normalise(g, x, "layernorm");
    return g.model("dinov2", {"images", {3, side, side}}, {x, {sizes.width}});
}

} // namespace understudy
