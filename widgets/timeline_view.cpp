#include "widgets/timeline_view.h"

#include "core/data/cells.h"
#include "core/evaluate/comparison.h"
#include "widgets/parts.h"
#include "widgets/records_view.h"
#include "widgets/theme.h"
#include "widgets/timeline_canvas.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
#include <QLabel>

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostTimelines = 200;
constexpr int mostColours = 8;

/// The column along which marks lie; empty for the number of the row.
std::optional<std::size_t> axisColumn(const Domain& domain) {
    return domain.order && domain.columns[*domain.order].isNumeric() ? domain.order : std::nullopt;
}

void addTimelineAxis(Timelines& lines, const Domain& domain) {
    std::vector<double> places;
    for (const Timelines::Person& person : lines.people) {
        for (const Timelines::Mark& mark : person.marks)
            places.push_back(mark.place);
    }
    const auto axis = axisColumn(domain);
    lines.axisTitle = axis ? domain.columns[*axis].name : TimelineView::tr("Row of the person");
    if (places.empty())
        return;
    std::ranges::sort(places);
    lines.least = places.front();
    lines.greatest = places.back();
    // Ticks lie on values that occur, which their column can spell exactly.
    constexpr int intervals = 5;
    for (int tick = 0; tick <= intervals; ++tick) {
        const double wanted = std::lerp(lines.least, lines.greatest, 1.0 * tick / intervals);
        const double place = *std::ranges::lower_bound(places, wanted);
        lines.ticks.emplace_back(
            place, axis ? CellCodec(domain.columns[*axis], domain.dialect).format(place)
                        : QString::number(place));
    }
}

/// `cells` spells the records, and must outlive the result.
Timelines timelinesOf(const Domain& domain, const Records& records,
                      const std::vector<bool>& isBlank, const RecordsModel& cells) {
    const auto text = [&cells](std::size_t record, int column) {
        return cells.data(cells.index(static_cast<int>(record), column), Qt::DisplayRole)
            .toString();
    };
    Timelines lines;
    QStringList names;
    std::vector<int> constant;
    for (const Column& column : domain.columns) {
        if (column.type == ColumnType::Drop)
            continue;
        if (column.perPerson) {
            constant.push_back(static_cast<int>(names.size()));
            lines.headings << column.name;
        }
        names << column.name;
    }
    lines.describe = [text, names](std::size_t record) {
        QStringList parts;
        for (int column = 0; column < names.size(); ++column)
            parts << TimelineView::tr("%1: %2").arg(names[column], text(record, column));
        return parts.join('\n');
    };
    const auto axis = axisColumn(domain);
    for (std::size_t record = 0; record < records.people.size(); ++record) {
        if (record == 0 || records.people[record] != records.people[record - 1]) {
            if (lines.people.size() == mostTimelines)
                break;
            lines.people.emplace_back();
            for (const int column : constant)
                lines.people.back().cells << text(record, column);
        }
        std::vector<Timelines::Mark>& marks = lines.people.back().marks;
        const double place = axis ? records.columns[*axis][record] : marks.size() + 1.0;
        if (!std::isnan(place) && !isBlank[record])
            marks.push_back({record, place});
    }
    addTimelineAxis(lines, domain);
    return lines;
}

} // namespace

TimelineView::TimelineView(QWidget* parent)
    : QWidget(parent),
      m_cells(new RecordsModel(this)),
      m_column(new QComboBox),
      m_legend(new QLabel),
      m_canvas(new TimelineCanvas) {
    m_column->setObjectName("colourBy");
    m_column->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_column->setMinimumContentsLength(12);
    m_legend->setObjectName("legend");
    m_legend->setTextFormat(Qt::RichText);
    m_legend->setWordWrap(true);
    auto* label = new QLabel(tr("Colour &by"));
    label->setBuddy(m_column);
    auto* top = new QHBoxLayout;
    top->setSpacing(10);
    top->addWidget(label);
    top->addWidget(m_column);
    top->addWidget(m_legend, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(top);
    layout->addWidget(m_canvas, 1);
    layout->addWidget(
        hintLabel(tr("Each line is a synthetic person. Point at a mark to see its record.")));
    connect(m_column, &QComboBox::activated, this, &TimelineView::colourMarks);
}

void TimelineView::setRecords(const Domain& domain, std::shared_ptr<const Records> records,
                              std::vector<bool> isBlank) {
    m_domain = domain.hasHistories ? domain : Domain();
    m_records = domain.hasHistories ? std::move(records) : std::make_shared<const Records>();
    m_isBlank = std::move(isBlank);
    m_isBlank.resize(m_records->size);
    m_cells->setRecords(m_domain, m_records);
    m_canvas->setTimelines(timelinesOf(m_domain, *m_records, m_isBlank, *m_cells));
    offerColumns();
    colourMarks();
}

void TimelineView::changeEvent(QEvent* event) {
    QWidget::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        colourMarks();
}

void TimelineView::offerColumns() {
    const QString before = m_column->currentText();
    std::vector<std::size_t> columns = comparedColumns(m_domain);
    // The first is the default, and a category that changes along a line shows most.
    std::ranges::stable_sort(columns, {}, [this](std::size_t index) {
        const Column& column = m_domain.columns[index];
        return std::tuple(column.perPerson, m_domain.order == index, column.isNumeric());
    });
    m_column->clear();
    for (const std::size_t index : columns)
        m_column->addItem(m_domain.columns[index].name, static_cast<int>(index));
    m_column->setCurrentIndex(std::max(0, m_column->findText(before)));
}

void TimelineView::colourMarks() {
    m_legend->clear();
    if (m_column->count() == 0)
        return;
    const std::size_t index = m_column->currentData().toInt();
    const Column& column = m_domain.columns[index];
    const Binning bins(column, m_records->columns[index], 5, mostColours);
    const Binning::Codes codes = bins.codes(m_records->columns[index]);
    const QStringList names = bins.names();
    // Where all categories have a colour, each keeps its own from one run to the next.
    const auto slotOf = [&](int bin) {
        return column.values.size() <= mostColours
                   ? static_cast<int>(column.values.indexOf(names[bin]))
                   : bin - 1;
    };
    // Bin 0 holds the missing cells, whose marks are hollow.
    std::vector<QColor> colours(bins.size());
    const QColor pale = blend(palette().color(QPalette::Base), seriesColour(0, palette()), 0.3);
    const QColor deep = blend(seriesColour(0, palette()), palette().color(QPalette::Text), 0.5);
    std::vector<bool> occurs(bins.size());
    for (std::size_t record = 0; record < codes.size(); ++record)
        occurs[codes[record]] = occurs[codes[record]] || !m_isBlank[record];
    QStringList entries;
    for (int bin = 0; bin < names.size(); ++bin) {
        if (bin > 0)
            colours[bin] = column.isNumeric()
                               ? blend(pale, deep, (bin - 1.0) / std::max(names.size() - 2.0, 1.0))
                               : seriesColour(slotOf(bin), palette());
        if (!occurs[bin])
            continue;
        const QString name = fontMetrics().elidedText(names[bin], Qt::ElideRight, 240);
        const QString dot =
            bin == 0 ? "○" : QString("<span style='color:%1'>●</span>").arg(colours[bin].name());
        entries << dot + "&nbsp;" + name.toHtmlEscaped().replace(' ', "&nbsp;");
    }
    m_legend->setText(entries.join(" &nbsp; "));
    m_canvas->setColouring([codes, colours](std::size_t record) { return colours[codes[record]]; });
}

} // namespace understudy
