#include "core/encoders/pretrained/onnx_graph.h"

#include "core/base/packing.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace understudy::onnx {
namespace {

constexpr int singles = 1;
constexpr int longs = 7;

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

QByteArray describe(const Graph::Port& port) {
    QByteArray axes = nested(1, nested(2, "batch"));
    for (const qint64 length : port.shape)
        axes += nested(1, whole(1, length));
    return nested(1, port.name) + nested(2, nested(1, whole(1, singles) + nested(2, axes)));
}

} // namespace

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

void requireFittingWeights(bool holds) {
    if (!holds)
        throw badInput(phrase("The weights are not those of the expected model."),
                       phrase("Check where they came from."));
}

Graph::Graph(const QByteArray& safetensors) {
    requireFittingWeights(safetensors.size() > 8);
    const auto length = qFromLittleEndian<qint64>(safetensors.constData());
    requireFittingWeights(length > 0 && length <= safetensors.size() - 8);
    m_header = QJsonDocument::fromJson(safetensors.mid(8, length)).object();
    m_data = QByteArrayView(safetensors).sliced(8 + length);
}

bool Graph::has(const Name& weight) const {
    return m_header.contains(QString::fromLatin1(weight));
}

Shape Graph::shapeOf(const Name& weight) const {
    Shape shape;
    for (const QJsonValue length : m_header[QString::fromLatin1(weight)]["shape"].toArray())
        shape.push_back(length.toInteger());
    return shape;
}

Name Graph::weight(const Name& name) {
    const QJsonValue entry = std::as_const(m_header)[QString::fromLatin1(name)];
    const qint64 begin = entry["data_offsets"][0].toInteger(-1);
    const qint64 end = entry["data_offsets"][1].toInteger(-1);
    requireFittingWeights(entry["dtype"] == "F32" && begin >= 0 && begin < end &&
                          end <= m_data.size());
    return constant(singles, shapeOf(name), m_data.sliced(begin, end - begin).toByteArray());
}

Name Graph::real(double value) {
    const auto single = static_cast<float>(value);
    return constant(singles, {}, pack<float>({&single, 1}).toByteArray());
}

Name Graph::reals(const std::vector<float>& values) {
    return constant(singles, {std::ssize(values)}, pack<float>(values).toByteArray());
}

Name Graph::list(const Shape& values) {
    return constant(longs, {std::ssize(values)}, pack<qint64>(values).toByteArray());
}

Name Graph::node(const QByteArray& type, const std::vector<Name>& inputs,
                 const QByteArray& attributes) {
    Name output = freshName();
    QByteArray content;
    for (const Name& input : inputs)
        content += nested(1, input);
    m_graph += nested(1, content + nested(2, output) + nested(4, type) + attributes);
    return output;
}

Name Graph::reshape(const Name& x, const Shape& shape) {
    return node("Reshape", {x, list(shape)});
}

Name Graph::permute(const Name& x, const Shape& order) {
    return node("Transpose", {x}, listAttribute("perm", order));
}

Name Graph::slice(const Name& x, qint64 begin, qint64 end) {
    return node("Slice", {x, list({begin}), list({end}), list({1})});
}

Name Graph::linear(const Name& x, const Name& layer) {
    return node("Gemm", {x, weight(layer + ".weight"), weight(layer + ".bias")},
                wholeAttribute("transB", 1));
}

QByteArray Graph::model(const Name& title, const Port& input, const Port& output) const {
    constexpr int irVersion = 8;
    constexpr int operatorSet = 17;
    return whole(1, irVersion) + nested(8, whole(2, operatorSet)) +
           nested(7, m_graph + nested(2, title) + nested(11, describe(input)) +
                         nested(12, describe(output)));
}

Name Graph::freshName() {
    return 'v' + QByteArray::number(m_names++);
}

Name Graph::constant(int type, const Shape& shape, const QByteArray& bytes) {
    Name name = freshName();
    QByteArray content;
    for (const qint64 length : shape)
        content += whole(1, length);
    m_graph += nested(5, content + whole(2, type) + nested(8, name) + nested(9, bytes));
    return name;
}

} // namespace understudy::onnx
