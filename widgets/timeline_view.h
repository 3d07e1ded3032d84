#pragma once

#include "core/data/domain.h"
#include "core/data/records.h"

#include <QWidget>

#include <memory>

class QComboBox;
class QLabel;

namespace understudy {

class RecordsModel;
class TimelineCanvas;

/// Synthetic people as timelines, coloured by a column that the user chooses.
class TimelineView : public QWidget {
    Q_OBJECT

public:
    explicit TimelineView(QWidget* parent = nullptr);

    /// Shows the first people of `records`, and nobody for a domain without histories. The chosen
    /// column stays if the domain has it.
    void setRecords(const Domain& domain, std::shared_ptr<const Records> records);

protected:
    void changeEvent(QEvent* event) override;

private:
    void offerColumns();
    void colourMarks();

    Domain m_domain;
    std::shared_ptr<const Records> m_records;
    RecordsModel* m_cells;
    QComboBox* m_column;
    QLabel* m_legend;
    TimelineCanvas* m_canvas;
};

} // namespace understudy
