#include "app/gui/generate/analyses_panel.h"

#include "app/gui/generate/ask_dialog.h"
#include "app/gui/shell/session.h"
#include "widgets/analysis_dialog.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>

namespace understudy {

QStringList analysableColumns(const Session& session) {
    const Request& request = session.request();
    QStringList columns = session.source()->data->outline().columns;
    for (const ColumnSpec& spec : request.schema.columns) {
        if (spec.type == ColumnType::Identifier || spec.type == ColumnType::Text ||
            spec.type == ColumnType::Drop)
            columns.removeAll(spec.name);
        else if (!spec.formula.isEmpty() && !columns.contains(spec.name))
            columns << spec.name;
    }
    columns.removeAll(request.unit.personColumn);
    return columns;
}

AnalysesPanel::AnalysesPanel(Session& session)
    : Card(tr("Analyses that must come out right")),
      m_session(session),
      m_formulas(new QListWidget),
      m_remove(namedButton(tr("Remove"), "removeAnalysis")),
      m_ask(namedButton(tr("Ask without data…"), "ask")),
      m_weight(new QComboBox) {
    m_formulas->setObjectName("analyses");
    m_formulas->setAccessibleName(tr("Analyses"));
    m_formulas->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_ask->setToolTip(tr("Spend ε on these estimates alone, and make no synthetic data."));
    m_weight->setObjectName("weight");
    m_weight->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    QPushButton* add = namedButton(tr("&Add…"), "addAnalysis");
    auto* weightLabel = new QLabel(tr("Survey &weights"));
    weightLabel->setBuddy(m_weight);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(add);
    buttons->addWidget(m_remove);
    buttons->addStretch();
    buttons->addWidget(m_ask);
    auto* weights = new QHBoxLayout;
    weights->addWidget(weightLabel);
    weights->addWidget(m_weight, 1);
    body()->addWidget(hintLabel(tr("Name the regressions that recipients will run. The rows are "
                                   "shaped to give their answers, and the report has intervals.")));
    body()->addWidget(m_formulas);
    body()->addLayout(buttons);
    body()->addLayout(weights);

    connect(add, &QPushButton::clicked, this, &AnalysesPanel::offerFormula);
    connect(m_remove, &QPushButton::clicked, this, &AnalysesPanel::removeChosen);
    connect(m_ask, &QPushButton::clicked, this,
            [this] { (new AskDialog(m_session, this))->open(); });
    connect(m_weight, &QComboBox::activated, this, [this] {
        Request request = m_session.request();
        request.weight = m_weight->currentData().toString();
        m_session.setRequest(request);
    });
    connect(&session, &Session::requestChanged, this, &AnalysesPanel::showRequest);
    showRequest();
}

void AnalysesPanel::showRequest() {
    const Request& request = m_session.request();
    const Source* source = m_session.source();
    const bool isSet = !request.analyses.isEmpty() || !request.weight.isEmpty();
    const bool wanted = source != nullptr &&
                        (isSet || (source->data->kind == DataKind::Table && request.links.empty()));
    setHidden(!wanted);
    if (!wanted)
        return;
    constexpr int mostShown = 5;
    m_formulas->clear();
    for (const QString& formula : request.analyses)
        (new QListWidgetItem(formula, m_formulas))->setToolTip(plainToolTip(formula));
    m_formulas->setCurrentRow(m_formulas->count() - 1);
    m_formulas->setFixedHeight(std::min(m_formulas->count(), mostShown) *
                                   m_formulas->sizeHintForRow(0) +
                               2 * m_formulas->frameWidth() + 2);
    for (QWidget* part : std::initializer_list<QWidget*>{m_formulas, m_remove, m_ask})
        part->setVisible(!request.analyses.isEmpty());

    QStringList columns = analysableColumns(m_session);
    if (!request.weight.isEmpty() && !columns.contains(request.weight))
        columns << request.weight;
    m_weight->clear();
    m_weight->addItem(tr("None"), QString());
    for (const QString& column : columns)
        m_weight->addItem(column, column);
    m_weight->setCurrentIndex(std::max(0, m_weight->findData(request.weight)));
}

void AnalysesPanel::offerFormula() {
    auto* dialog = new AnalysisDialog(analysableColumns(m_session), this);
    connect(dialog, &AnalysisDialog::chosen, this, [this](const QString& formula) {
        Request request = m_session.request();
        if (!request.analyses.contains(formula))
            request.analyses << formula;
        m_session.setRequest(request);
    });
    dialog->open();
}

void AnalysesPanel::removeChosen() {
    Request request = m_session.request();
    if (m_formulas->currentRow() >= 0)
        request.analyses.removeAt(m_formulas->currentRow());
    m_session.setRequest(request);
}

} // namespace understudy
