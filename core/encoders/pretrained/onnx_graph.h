#pragma once

#include <QJsonObject>

#include <vector>

namespace understudy::onnx {

using Shape = std::vector<qint64>;
/// Of a value in a graph, or of a tensor among the weights.
using Name = QByteArray;

// A node's attributes. Several are joined with +.
QByteArray wholeAttribute(const Name& name, qint64 value);
QByteArray realAttribute(const Name& name, float value);
QByteArray textAttribute(const Name& name, const QByteArray& value);
QByteArray listAttribute(const Name& name, const Shape& values);

/// Throws BadInput, saying that the weights are those of another model.
void requireFittingWeights(bool holds);

/// An ONNX model under construction, over the tensors of a safetensors file, which must outlive it.
/// Equal calls give equal bytes.
class Graph {
public:
    explicit Graph(const QByteArray& safetensors);

    bool has(const Name& weight) const;
    /// Empty for a weight that is missing.
    Shape shapeOf(const Name& weight) const;

    Name weight(const Name& name);
    Name real(double value);
    Name reals(const std::vector<float>& values);
    Name list(const Shape& values);

    Name node(const QByteArray& type, const std::vector<Name>& inputs,
              const QByteArray& attributes = {});
    Name reshape(const Name& x, const Shape& shape);
    Name permute(const Name& x, const Shape& order);
    /// A part of the second axis.
    Name slice(const Name& x, qint64 begin, qint64 end);
    /// Applies a layer's weight and bias to each row of a matrix.
    Name linear(const Name& x, const Name& layer);

    /// The model's input or output. A batch axis comes before `shape`.
    struct Port {
        Name name;
        Shape shape;
    };
    QByteArray model(const Name& title, const Port& input, const Port& output) const;

private:
    Name freshName();
    Name constant(int type, const Shape& shape, const QByteArray& bytes);

    QJsonObject m_header;
    QByteArrayView m_data;
    QByteArray m_graph;
    int m_names = 0;
};

} // namespace understudy::onnx
