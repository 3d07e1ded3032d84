#pragma once

#include "core/base/phrase.h"
#include "core/numeric/matrix.h"

#include <array>

namespace understudy {

/// A value of the codes in the user's terms: offset + scale · value.
struct NamedAxis {
    QString title;
    double offset = 0;
    double scale = 1;
};

/// The plane that a model's codes are drawn in.
struct Plane {
    Matrix directions; ///< Two rows.
    std::array<NamedAxis, 2> axes{
        {{phrase("Direction of most variation")}, {phrase("Second direction")}}};

    /// For data that has just two numbers.
    static Plane ofOwnAxes(const NamedAxis& first, const NamedAxis& second) {
        return {Matrix::adopt({1, 0, 0, 1}, 2), {first, second}};
    }
    /// Along the first two principal axes. Similar points give similar planes, never mirrored ones.
    static Plane ofPrincipalAxes(Matrix points);

    Matrix project(Rows<const float> codes) const;
};

} // namespace understudy
