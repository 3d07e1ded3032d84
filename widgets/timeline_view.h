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

/// Records in a domain with histories, among whose people some may have no rows.
struct PeopleRows {
    Domain domain;
    Records records;
    std::vector<bool> isBlank; ///< For each record, whether it only stands for such a person.
};

/// Synthetic people as timelines, coloured by a column that the user chooses.
class TimelineView : public QWidget {
    Q_OBJECT

public:
    explicit TimelineView(QWidget* parent = nullptr);

    /// Shows the first people of `records`, and nobody for a domain without histories. The chosen
    /// column stays if the domain has it. `isBlank` is as in PeopleRows, or empty.
    void setRecords(const Domain& domain, std::shared_ptr<const Records> records,
                    std::vector<bool> isBlank = {});

protected:
    void changeEvent(QEvent* event) override;

private:
    void offerColumns();
    void colourMarks();

    Domain m_domain;
    std::shared_ptr<const Records> m_records;
    std::vector<bool> m_isBlank;
    RecordsModel* m_cells;
    QComboBox* m_column;
    QLabel* m_legend;
    TimelineCanvas* m_canvas;
};

} // namespace understudy
