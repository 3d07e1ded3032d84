#pragma once

#include <utility>

namespace understudy {

/// A value computed from real records without noise. It may be shown to the data holder, marked as
/// such, and must never enter an export, a model, a project, a log or the privacy report. None of
/// those accept this type, and each use names what it does.
template <class T>
class HolderOnly {
public:
    HolderOnly() = default;
    explicit HolderOnly(T value) : m_value(std::move(value)) {}

    const T& showToHolder() const { return m_value; }

private:
    T m_value{};
};

} // namespace understudy
