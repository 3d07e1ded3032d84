#include "core/encoders/pretrained/autoencoder.h"

#include "core/encoders/pretrained/onnx_graph.h"

#include <cmath>

namespace understudy {
namespace {

using namespace onnx;

/// A batch of square maps.
struct Maps {
    Name name;
    qint64 channels = 0;
    qint64 side = 0;

    Shape shape() const { return {-1, channels, side, side}; }
    Graph::Port port() const { return {name, {channels, side, side}}; }
};

Name numbered(const Name& prefix, int index) {
    return prefix + QByteArray::number(index) + '.';
}

/// The encoder or the decoder, which have the same kinds of layer.
class Half {
public:
    Half(const QByteArray& safetensors, int groups) : m_graph(safetensors), m_groups(groups) {}

    /// Returns the model, and sets `codes` to the form of its output.
    QByteArray encoder(const Maps& images, Maps& codes) {
        Maps x = convolve(images, "encoder.conv_in");
        for (int level = 0; hasBlocks(numbered("encoder.down_blocks.", level)); ++level) {
            const Name prefix = numbered("encoder.down_blocks.", level);
            x = blocks(x, prefix);
            if (m_graph.has(prefix + "downsamplers.0.conv.weight"))
                x = convolve(x, prefix + "downsamplers.0.conv", 2);
        }
        codes = convolve(finish(middle(x, "encoder."), "encoder."), "quant_conv");
        // The other half of the channels holds the variances.
        codes.channels /= 2;
        codes.name = m_graph.slice(codes.name, 0, codes.channels);
        return m_graph.model("encoder", images.port(), codes.port());
    }

    QByteArray decoder(const Maps& codes) {
        Maps x = convolve(convolve(codes, "post_quant_conv"), "decoder.conv_in");
        x = middle(x, "decoder.");
        for (int level = 0; hasBlocks(numbered("decoder.up_blocks.", level)); ++level) {
            const Name prefix = numbered("decoder.up_blocks.", level);
            x = blocks(x, prefix);
            if (m_graph.has(prefix + "upsamplers.0.conv.weight"))
                x = convolve(doubled(x), prefix + "upsamplers.0.conv");
        }
        x = finish(x, "decoder.");
        return m_graph.model("decoder", codes.port(), x.port());
    }

private:
    Maps convolve(const Maps& x, const Name& layer, qint64 stride = 1) {
        const Shape filters = m_graph.shapeOf(layer + ".weight");
        requireFittingWeights(filters.size() == 4 && filters[1] == x.channels &&
                              x.side % stride == 0);
        const qint64 after = filters[2] / 2;
        const qint64 before = stride == 1 ? after : 0;
        return {m_graph.node(
                    "Conv",
                    {x.name, m_graph.weight(layer + ".weight"), m_graph.weight(layer + ".bias")},
                    listAttribute("pads", {before, before, after, after}) +
                        listAttribute("strides", {stride, stride})),
                filters[0], x.side / stride};
    }

    Maps doubled(const Maps& x) {
        return {m_graph.node("Resize", {x.name, "", m_graph.reals({1, 1, 2, 2})},
                             textAttribute("coordinate_transformation_mode", "asymmetric") +
                                 textAttribute("nearest_mode", "floor")),
                x.channels, 2 * x.side};
    }

    Name normalise(const Maps& x, const Name& layer) {
        Graph& g = m_graph;
        requireFittingWeights(x.channels % m_groups == 0);
        const Name standard =
            g.node("InstanceNormalization",
                   {g.reshape(x.name, {0, m_groups, -1}), g.reals(std::vector<float>(m_groups, 1)),
                    g.reals(std::vector<float>(m_groups, 0))},
                   realAttribute("epsilon", 1e-6F));
        const auto byChannel = [&](const char* part) {
            return g.reshape(g.weight(layer + part), {-1, 1, 1});
        };
        return g.node("Add", {g.node("Mul", {g.reshape(standard, x.shape()), byChannel(".weight")}),
                              byChannel(".bias")});
    }

    Maps activate(Maps x, const Name& normalisation) {
        const Name normal = normalise(x, normalisation);
        x.name = m_graph.node("Mul", {normal, m_graph.node("Sigmoid", {normal})});
        return x;
    }

    Maps residual(const Maps& x, const Name& block) {
        Maps y = convolve(activate(x, block + "norm1"), block + "conv1");
        y = convolve(activate(y, block + "norm2"), block + "conv2");
        const Maps kept = y.channels == x.channels ? x : convolve(x, block + "conv_shortcut");
        y.name = m_graph.node("Add", {kept.name, y.name});
        return y;
    }

    bool hasBlocks(const Name& prefix, int first = 0) const {
        return m_graph.has(numbered(prefix + "resnets.", first) + "conv1.weight");
    }

    Maps blocks(Maps x, const Name& prefix) {
        for (int index = 0; hasBlocks(prefix, index); ++index)
            x = residual(x, numbered(prefix + "resnets.", index));
        return x;
    }

    /// One head, over all places of a map.
    Maps attend(Maps x, const Name& layer) {
        Graph& g = m_graph;
        const Name rows = g.reshape(g.permute(normalise(x, layer + "group_norm"), {0, 2, 3, 1}),
                                    {-1, x.channels});
        const auto part = [&](const char* name) {
            return g.reshape(g.linear(rows, layer + name), {-1, x.side * x.side, x.channels});
        };
        Name scores = g.node("MatMul", {part("query"), g.permute(part("key"), {0, 2, 1})});
        scores = g.node("Softmax", {g.node("Mul", {scores, g.real(1 / std::sqrt(x.channels))})});
        const Name mixed = g.reshape(g.node("MatMul", {scores, part("value")}), {-1, x.channels});
        const Name change =
            g.reshape(g.linear(mixed, layer + "proj_attn"), {-1, x.side, x.side, x.channels});
        x.name = g.node("Add", {x.name, g.permute(change, {0, 3, 1, 2})});
        return x;
    }

    Maps middle(const Maps& x, const Name& half) {
        const Name block = half + "mid_block.";
        return residual(attend(residual(x, block + "resnets.0."), block + "attentions.0."),
                        block + "resnets.1.");
    }

    Maps finish(const Maps& x, const Name& half) {
        return convolve(activate(x, half + "conv_norm_out"), half + "conv_out");
    }

    Graph m_graph;
    qint64 m_groups;
};

} // namespace

AutoencoderModels autoencoderToOnnx(const QByteArray& safetensors, int groups, int side) {
    Maps codes;
    AutoencoderModels models{Half(safetensors, groups).encoder({"images", 3, side}, codes)};
    codes.name = "codes";
    models.decoder = Half(safetensors, groups).decoder(codes);
    return models;
}

} // namespace understudy
