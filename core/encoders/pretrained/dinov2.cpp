#include "core/encoders/pretrained/dinov2.h"

#include "core/base/packing.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <numbers>

namespace understudy {
namespace {

using Shape = std::vector<qint64>;
using Name = QByteArray;

// Protocol buffers. The field numbers below are those of onnx.proto.

QByteArray varint(quint64 value) {
    QByteArray bytes;
    for (; value >= 0x80; value >>= 7)
        bytes += static_cast<char>(value | 0x80);
    return bytes + static_cast<char>(value);
}

QByteArray whole(quint64 field, qint64 value) {
    return varint(field << 3) + varint(value);
}

QByteArray nested(quint64 field, const QByteArray& content) {
    return varint(field << 3 | 2) + varint(content.size()) + content;
}

QByteArray wholeAttribute(const Name& name, qint64 value) {
    return nested(5, nested(1, name) + whole(3, value) + whole(20, 2));
}

QByteArray realAttribute(const Name& name, float value) {
    const QByteArray bytes = pack<float>({&value, 1}).toByteArray();
    return nested(5, nested(1, name) + varint(2 << 3 | 5) + bytes + whole(20, 1));
}

QByteArray textAttribute(const Name& name, const QByteArray& value) {
    return nested(5, nested(1, name) + nested(4, value) + whole(20, 3));
}

QByteArray listAttribute(const Name& name, const Shape& values) {
    QByteArray content = nested(1, name) + whole(20, 7);
    for (const qint64 value : values)
        content += whole(8, value);
    return nested(5, content);
}

/// An input or output of single-precision values, with a batch axis before `shape`.
QByteArray batchOf(const Name& name, const Shape& shape) {
    QByteArray axes = nested(1, nested(2, "batch"));
    for (const qint64 length : shape)
        axes += nested(1, whole(1, length));
    return nested(1, name) + nested(2, nested(1, whole(1, 1) + nested(2, axes)));
}

void requireDinov2(bool holds) {
    if (!holds)
        throw badInput(phrase("The weights are not those of a DINOv2 model."),
                       phrase("Check where they came from."));
}

/// A graph under construction, over the tensors of a safetensors file.
class Graph {
public:
    explicit Graph(const QByteArray& file) {
        requireDinov2(file.size() > 8);
        const auto length = qFromLittleEndian<qint64>(file.constData());
        requireDinov2(length > 0 && length <= file.size() - 8);
        m_header = QJsonDocument::fromJson(file.mid(8, length)).object();
        m_data = QByteArrayView(file).sliced(8 + length);
    }

    bool has(const Name& name) const { return m_header.contains(QString::fromLatin1(name)); }

    Shape shapeOf(const Name& name) const {
        Shape shape;
        for (const QJsonValue length : m_header[QString::fromLatin1(name)]["shape"].toArray())
            shape.push_back(length.toInteger());
        return shape;
    }

    Name weight(const Name& name) {
        const QJsonValue entry = std::as_const(m_header)[QString::fromLatin1(name)];
        const qint64 begin = entry["data_offsets"][0].toInteger(-1);
        const qint64 end = entry["data_offsets"][1].toInteger(-1);
        requireDinov2(entry["dtype"] == "F32" && begin >= 0 && begin < end && end <= m_data.size());
        return constant(singles, shapeOf(name), m_data.sliced(begin, end - begin).toByteArray());
    }
    Name real(double value) {
        const auto single = static_cast<float>(value);
        return constant(singles, {}, pack<float>({&single, 1}).toByteArray());
    }
    Name list(const Shape& values) {
        return constant(longs, {std::ssize(values)}, pack<qint64>(values).toByteArray());
    }

    Name node(const QByteArray& type, const std::vector<Name>& inputs,
              const QByteArray& attributes = {}) {
        Name output = freshName();
        QByteArray content;
        for (const Name& input : inputs)
            content += nested(1, input);
        m_graph += nested(1, content + nested(2, output) + nested(4, type) + attributes);
        return output;
    }
    Name reshape(const Name& x, const Shape& shape) { return node("Reshape", {x, list(shape)}); }
    Name permute(const Name& x, const Shape& order) {
        return node("Transpose", {x}, listAttribute("perm", order));
    }
    Name tokens(const Name& x, qint64 begin, qint64 end) {
        return node("Slice", {x, list({begin}), list({end}), list({1})});
    }
    Name linear(const Name& x, const Name& layer) {
        return node("Gemm", {x, weight(layer + ".weight"), weight(layer + ".bias")},
                    wholeAttribute("transB", 1));
    }
    Name normalise(const Name& x, const Name& layer) {
        return node("LayerNormalization", {x, weight(layer + ".weight"), weight(layer + ".bias")},
                    realAttribute("epsilon", 1e-6F));
    }

    QByteArray model(const QByteArray& input, const QByteArray& output) const {
        constexpr int irVersion = 8;
        constexpr int operatorSet = 17;
        return whole(1, irVersion) + nested(8, whole(2, operatorSet)) +
               nested(7, m_graph + nested(2, "dinov2") + nested(11, input) + nested(12, output));
    }

private:
    static constexpr int singles = 1;
    static constexpr int longs = 7;

    Name freshName() { return 'v' + QByteArray::number(m_names++); }
    Name constant(int type, const Shape& shape, const QByteArray& bytes) {
        Name name = freshName();
        QByteArray content;
        for (const qint64 length : shape)
            content += whole(1, length);
        m_graph += nested(5, content + whole(2, type) + nested(8, name) + nested(9, bytes));
        return name;
    }

    QJsonObject m_header;
    QByteArrayView m_data;
    QByteArray m_graph;
    int m_names = 0;
};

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
    requireDinov2(g.shapeOf(table).size() == 3);
    const qint64 trained = std::llround(std::sqrt(std::max(0.0, g.shapeOf(table)[1] - 1.0)));
    const Name positions = g.weight(table);
    Name places = g.reshape(g.tokens(positions, 1, 1 + trained * trained),
                            {1, trained, trained, sizes.width});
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
    const Name first = g.node("Add", {g.weight("embeddings.cls_token"), g.tokens(positions, 0, 1)});
    const Name firsts = g.node("Expand", {first, g.node("Shape", {g.tokens(patches, 0, 1)})});
    return g.reshape(g.node("Concat", {firsts, patches}, wholeAttribute("axis", 1)),
                     {-1, sizes.width});
}

Name attend(Graph& g, const Sizes& sizes, const Name& x, const Name& layer) {
    const qint64 depth = sizes.width / sizes.heads;
    const auto heads = [&](const char* part, const Shape& order) {
        const Name all = g.linear(x, layer + "attention." + part);
        return g.permute(g.reshape(all, {-1, sizes.tokens(), sizes.heads, depth}), order);
    };
    Name scores = g.node("MatMul", {heads("query", {0, 2, 1, 3}), heads("key", {0, 2, 3, 1})});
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
    requireDinov2(filters.size() == 4 && filters[2] > 0 && side % filters[2] == 0 &&
                  filters[0] > 0 && filters[0] % heads == 0);
    const Sizes sizes{filters[0], heads, filters[2], side / filters[2]};
    const auto layerName = [](int index) -> Name {
        return "encoder.layer." + QByteArray::number(index) + '.';
    };
    const auto exists = [&](int index) { return g.has(layerName(index) + "norm1.weight"); };
    requireDinov2(exists(0));
    Name x = embed(g, sizes);
    for (int index = 0; exists(index); ++index) {
        const Name layer = layerName(index);
        const auto add = [&](const Name& change, const char* scale) {
            x = g.node("Add", {x, g.node("Mul", {change, g.weight(layer + scale)})});
        };
        add(attend(g, sizes, g.normalise(x, layer + "norm1"), layer + "attention."),
            "layer_scale1.lambda1");
        const Name hidden = g.linear(g.normalise(x, layer + "norm2"), layer + "mlp.fc1");
        add(g.linear(gelu(g, hidden), layer + "mlp.fc2"), "layer_scale2.lambda1");
    }
    x = g.reshape(g.normalise(x, "layernorm"), {-1, sizes.tokens(), sizes.width});
    x = g.reshape(g.tokens(x, 0, 1), {-1, sizes.width});
    return g.model(batchOf("images", {3, side, side}), batchOf(x, {sizes.width}));
}

} // namespace understudy
