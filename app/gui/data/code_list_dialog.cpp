#include "app/gui/data/code_list_dialog.h"

#include "widgets/parts.h"
#include "widgets/records_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>

namespace understudy {
namespace {

/// Of several columns after the codes, the likeliest groups are those with the fewest values. A
/// column that differs for every code describes them, unless it is the only one.
int likelyGroups(const Dataset& list) {
    if (list.columns.size() < 2)
        return -1;
    const auto fewest = std::ranges::min_element(list.columns.begin() + 1, list.columns.end(), {},
                                                 &TextColumn::distinct);
    return list.columns.size() == 2 || fewest->distinct() < list.size
               ? static_cast<int>(fewest - list.columns.begin())
               : -1;
}

} // namespace

CodeListDialog::CodeListDialog(Session& session, const ColumnSpec& spec, QWidget* parent)
    : QDialog(parent),
      m_session(session),
      m_reading(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_text(new QPlainTextEdit),
      m_hasNames(new QCheckBox(tr("The first line &names the columns"))),
      m_wholeLines(new QCheckBox(tr("Each line is &one value, commas and all"))),
      m_preview(new RecordsView),
      m_codes(new QComboBox),
      m_groups(new QComboBox),
      m_summary(plainLabel()),
      m_use(primaryButton(tr("&Use the list"))) {
    setWindowTitle(tr("Code list for %1").arg(spec.name.simplified()));
    m_use->setObjectName("useList");
    m_use->setDefault(true);
    m_summary->setObjectName("listSummary");
    auto* cancel = new QPushButton(tr("Cancel"));
    auto* sides = new QHBoxLayout;
    sides->addLayout(makeInput(), 2);
    sides->addLayout(makeResult(), 3);
    auto* under = new QHBoxLayout;
    under->addWidget(m_summary, 1);
    under->addWidget(cancel);
    under->addWidget(m_use);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(hintLabel(tr("One column declares the values. Two, a code and its group, "
                                   "declare groups. The list becomes public, so take it from a "
                                   "codebook and not from the records.")));
    layout->addLayout(sides, 1);
    layout->addLayout(under);
    resize(820, 500);

    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_use, &QPushButton::clicked, this, &QDialog::accept);
    connect(m_reading, &Job::failed, this,
            [this](const Error& error) { showProblem(error.message()); });
    showProblem({});
    if (!spec.values)
        return;
    QStringList lines;
    for (QString value : *spec.values)
        lines << (value.contains('"') || value.contains('\n') || value.contains('\t')
                      ? '"' + value.replace('"', "\"\"") + '"'
                      : value);
    m_statedNames = false;
    m_wholeLines->setChecked(lines.join(' ').contains(QRegularExpression("[,;|]")));
    m_text->setPlainText(lines.join('\n'));
}

QLayout* CodeListDialog::makeInput() {
    m_text->setObjectName("listText");
    m_text->setAccessibleName(tr("Code list"));
    m_text->setPlaceholderText(tr("Type or paste one code on each line"));
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_text->setTabChangesFocus(true);
    m_hasNames->setObjectName("hasNames");
    auto* choose = new QPushButton(tr("&Load a file…"));
    connect(choose, &QPushButton::clicked, this, &CodeListDialog::browse);
    connect(m_text, &QPlainTextEdit::textChanged, this, [this] {
        m_path.clear();
        read();
    });
    connect(m_hasNames, &QCheckBox::clicked, this, [this](bool hasNames) {
        m_statedNames = hasNames;
        read();
    });
    connect(m_wholeLines, &QCheckBox::clicked, this, &CodeListDialog::read);
    auto* layout = new QVBoxLayout;
    layout->addWidget(m_text, 1);
    layout->addWidget(choose, 0, Qt::AlignLeft);
    layout->addWidget(m_hasNames);
    layout->addWidget(m_wholeLines);
    return layout;
}

QLayout* CodeListDialog::makeResult() {
    m_groups->setObjectName("groupColumn");
    for (QComboBox* box : {m_codes, m_groups}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        connect(box, &QComboBox::activated, this, &CodeListDialog::summarise);
    }
    auto* form = new QFormLayout;
    form->addRow(tr("&Codes"), m_codes);
    form->addRow(tr("&Groups"), m_groups);
    auto* layout = new QVBoxLayout;
    layout->addWidget(m_preview, 1);
    layout->addLayout(form);
    return layout;
}

void CodeListDialog::browse() {
    const QString path = QFileDialog::getOpenFileName(this, tr("Load a code list"),
                                                      QFileInfo(m_session.state().location).path());
    if (!path.isEmpty())
        load(path);
}

void CodeListDialog::load(const QString& path) {
    const auto isSame = [&](const QString& file) { return QFileInfo(file) == QFileInfo(path); };
    if (m_session.isPrivate() && std::ranges::any_of(m_session.source()->files(), isSame)) {
        m_reading->discard();
        return showProblem(tr("That is the private data itself. Choose a public list."));
    }
    const QSignalBlocker quiet(m_text);
    m_text->clear();
    m_text->setPlaceholderText(tr("Loaded: %1").arg(QFileInfo(path).fileName()));
    m_path = path;
    m_statedNames.reset();
    m_wholeLines->setChecked(false);
    read();
}

void CodeListDialog::read() {
    m_reading->discard();
    m_use->setEnabled(false);
    const QString text = m_text->toPlainText();
    if (m_path.isEmpty() && text.trimmed().isEmpty())
        return showProblem({});
    m_reading->start(
        {},
        [path = m_path, text,
         form = CodeListForm{m_statedNames, m_wholeLines->isChecked()}](const JobContext& job) {
            return path.isEmpty() ? codeListFromText(text, form)
                                  : readCodeList(path, form, job.progress);
        },
        [this](CodeList list) { showList(std::move(list)); });
}

void CodeListDialog::showList(CodeList list) {
    m_list = std::make_shared<Dataset>(std::move(list.table));
    m_hasNames->setChecked(list.hasNames);
    m_preview->setDataset(m_list);
    m_codes->clear();
    m_codes->addItems(m_list->outline().columns);
    m_groups->clear();
    m_groups->addItems(QStringList(tr("None: declare the codes as values")) +
                       m_list->outline().columns);
    m_groups->setCurrentIndex(likelyGroups(*m_list) + 1);
    summarise();
}

void CodeListDialog::showProblem(const QString& problem) {
    m_list.reset();
    m_preview->clear();
    m_codes->clear();
    m_groups->clear();
    m_summary->setText(problem);
    m_use->setEnabled(false);
}

void CodeListDialog::summarise() {
    try {
        ColumnSpec spec;
        applyTo(spec);
        std::size_t codes = 0;
        for (const ValueGroup& group : spec.groups)
            codes += group.values.size();
        m_summary->setText(spec.values ? tr("Values: %1.").arg(countText(spec.values->size()))
                                       : tr("Codes: %1. Groups: %2, in place of any present ones.")
                                             .arg(countText(codes), countText(spec.groups.size())));
        m_use->setEnabled(true);
    } catch (const Error& error) {
        m_summary->setText(error.message());
        m_use->setEnabled(false);
    }
}

void CodeListDialog::applyTo(ColumnSpec& spec) const {
    const int groups = m_groups->currentIndex() - 1;
    applyCodeList(spec, *m_list, m_codes->currentIndex(),
                  groups < 0 ? std::nullopt : std::optional<std::size_t>(groups));
}

} // namespace understudy
