#pragma once

#include "core/io/typed/typed_table.h"
#include "core/io/write.h"

namespace understudy {

/// What a format can store. A column that it cannot comes to its writer as text.
struct TypedAbilities {
    bool dates = true; ///< Dates, date-times and times of day.
    bool durations = true;
    bool zones = true;        ///< Without them, a date-time is what its zone's clocks show.
    bool longIntegers = true; ///< Beyond 2⁵³.
};

/// A column that is to be written.
struct WrittenField : TypedField {
    double least = 0; ///< Of its numbers.
    double most = 0;
    /// Those bounds are noisy, and no real cell lay beyond the declared type's.
    bool mayBeClamped = false;
    std::size_t longestText = 1; ///< In bytes.
    /// For Text, all that its cells can be, if that is known. They then come as indices into it.
    std::vector<std::string> levels;
    bool usesMissingCodes = false; ///< Some cell may be one of the form's.
};

/// A column's cells in a batch of rows. Only the vector for its field's storage is filled.
struct TypedCells {
    static constexpr std::uint8_t present = 0;
    static constexpr std::uint8_t missing = 1;
    /// This plus k is the form's kth missing code.
    static constexpr std::uint8_t firstCode = 2;

    std::vector<std::uint8_t> states;
    std::vector<std::int64_t> integers; ///< As for TypedColumnBuilder::addInteger(), and levels.
    std::vector<double> reals;          ///< Of a Real or a Decimal.
    std::vector<std::string> texts;

    const std::string& text(const WrittenField& field, std::size_t row) const {
        return field.levels.empty() ? texts[row] : field.levels[integers[row]];
    }
};

/// Synthetic rows as typed columns. Each keeps the type that the input declared, where its cells
/// fit that, and otherwise gets the one that they call for.
class TypedStream {
public:
    TypedStream(SyntheticStream stream, TypedAbilities abilities);
    TypedStream(const TypedStream&) = delete;
    TypedStream& operator=(const TypedStream&) = delete;
    ~TypedStream();

    std::size_t size() const { return m_stream.size; }
    const std::vector<WrittenField>& fields() const { return m_fields; }
    /// On what the types could not hold.
    const QStringList& warnings() const { return m_warnings; }

    /// Draws all the rows. `use` gets the cells of each field, and the number of rows.
    void forEachBatch(const Progress& progress,
                      const std::function<void(std::vector<TypedCells>&, std::size_t)>& use);

private:
    class Converter;

    SyntheticStream m_stream;
    std::vector<WrittenField> m_fields;
    std::vector<std::unique_ptr<Converter>> m_converters;
    QStringList m_warnings;
};

} // namespace understudy
