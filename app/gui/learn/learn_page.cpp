#include "app/gui/learn/learn_page.h"

#include "core/io/files.h"
#include "core/learn/answer_key.h"
#include "widgets/lesson_view.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/pdf.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>

namespace understudy {
namespace {

/// Lets the teacher change a lesson's words. False if they cancel.
bool editWords(QWidget* parent, Lesson& lesson) {
    QDialog dialog(parent);
    dialog.setWindowTitle(LearnPage::tr("Edit the lesson"));
    auto* title = new QLineEdit(lesson.title);
    auto* text = new QPlainTextEdit(lesson.paragraphs.join("\n\n"));
    auto* question = new QPlainTextEdit(lesson.question);
    auto* answer = new QPlainTextEdit(lesson.answer);
    title->setObjectName("title");
    text->setTabChangesFocus(true);
    for (QPlainTextEdit* field : {question, answer}) {
        field->setTabChangesFocus(true);
        field->setMaximumHeight(5 * field->fontMetrics().lineSpacing());
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Save | QDialogButtonBox::Cancel);
    auto* form = new QFormLayout(&dialog);
    form->addRow(LearnPage::tr("&Title"), title);
    form->addRow(LearnPage::tr("Te&xt"), text);
    form->addRow(LearnPage::tr("&Question"), question);
    form->addRow(LearnPage::tr("&Answer"), answer);
    form->addRow(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    dialog.resize(680, 540);
    if (dialog.exec() != QDialog::Accepted)
        return false;
    lesson.title = title->text().trimmed();
    lesson.paragraphs =
        text->toPlainText().trimmed().split(QRegularExpression(R"(\n\s*\n)"), Qt::SkipEmptyParts);
    lesson.question = question->toPlainText().trimmed();
    lesson.answer = answer->toPlainText().trimmed();
    return true;
}

QString unusedName() {
    for (int number = 1;; ++number) {
        QString name = QStringLiteral("own-%1").arg(number, 2, 10, QChar('0'));
        if (!QFileInfo::exists(ownLessonFile(name)))
            return name;
    }
}

} // namespace

LearnPage::LearnPage(Session& session)
    : Page(session, "learn", tr("Learn"), tr("Lessons on practice data, at no cost."),
           Needs::Nothing),
      m_computing(addJob(JobRunner::Lane::Quick)),
      m_list(new QComboBox),
      m_previous(namedButton(tr("&Previous"), "previousLesson")),
      m_next(primaryButton(tr("Ne&xt"))),
      m_view(new LessonView) {
    m_list->setObjectName("lessons");
    m_list->setAccessibleName(tr("Lesson"));
    m_list->setMaxVisibleItems(20);
    m_list->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_list->setMinimumContentsLength(34);
    m_next->setObjectName("nextLesson");
    addToHeader(m_list);
    addToHeader(makeMenu());
    addToHeader(m_previous);
    addToHeader(m_next);
    body()->addWidget(m_view, 1);
    connect(m_list, &QComboBox::currentIndexChanged, this, &LearnPage::showLesson);
    connect(m_previous, &QPushButton::clicked, this, [this] { turn(-1); });
    connect(m_next, &QPushButton::clicked, this, [this] { turn(1); });
    connect(m_view, &LessonView::changed, this, &LearnPage::compute);
    // Work in hand is left to finish, so that the plot keeps moving during a long drag.
    connect(
        m_computing, &Job::runningChanged, this,
        [this] {
            if (m_outdated)
                compute();
        },
        Qt::QueuedConnection);
}

QWidget* LearnPage::makeMenu() {
    auto* button = new QPushButton(tr("For &teachers  "));
    auto* menu = new QMenu(button);
    menu->setObjectName("teachers");
    menu->addAction(tr("&Save for the class, with these settings…"), this,
                    [this] { saveForClass(true); });
    menu->addAction(tr("Save for the class, &without the answer…"), this,
                    [this] { saveForClass(false); });
    menu->addAction(tr("Save the answer &key…"), this, [this] {
        saveKey(askWhereToSave(this, tr("Save the answer key"), "pdf", tr("answer-key")));
    });
    menu->addAction(tr("&Open a lesson…"), this, [this] {
        open(QFileDialog::getOpenFileName(this, tr("Open a lesson"), {},
                                          tr("Lessons (*.%1)").arg(lessonExtension)));
    });
    menu->addSeparator();
    menu->addAction(tr("&Edit this lesson…"), this, [this] { edit(false); });
    menu->addAction(tr("&Add a lesson like this one…"), this, [this] { edit(true); });
    QAction* remove = menu->addAction(tr("&Remove my version…"), this, &LearnPage::removeOwn);
    connect(menu, &QMenu::aboutToShow, this, [this, remove] {
        attempt(
            [&] { remove->setEnabled(QFileInfo::exists(ownLessonFile(m_view->lesson().name))); });
    });
    button->setMenu(menu);
    return button;
}

void LearnPage::refresh() {
    if (m_lessons.empty())
        reload({});
}

void LearnPage::reload(const QString& chosen) {
    Syllabus syllabus = loadSyllabus();
    m_lessons = std::move(syllabus.lessons);
    {
        const QSignalBlocker quiet(m_list);
        m_list->clear();
        for (const Lesson& lesson : m_lessons)
            m_list->addItem(tr("%1. %2").arg(m_list->count() + 1).arg(lesson.title), lesson.name);
        m_list->setCurrentIndex(std::max(0, m_list->findData(chosen)));
    }
    showLesson();
    if (!syllabus.problems.isEmpty())
        notice()->setMessage(Notice::Kind::Warning, syllabus.problems.join('\n'));
}

void LearnPage::open(const QString& path) {
    if (path.isEmpty())
        return;
    refresh();
    attempt([&] {
        m_lessons.push_back(loadLesson(path));
        m_list->addItem(tr("%1 (%2)").arg(m_lessons.back().title, QFileInfo(path).fileName()));
        m_list->setCurrentIndex(m_list->count() - 1);
    });
}

void LearnPage::turn(int by) {
    if (const int next = m_list->currentIndex() + by; next >= 0 && next < m_list->count())
        m_list->setCurrentIndex(next);
}

void LearnPage::showLesson() {
    notice()->clear();
    m_computing->discard();
    m_previous->setEnabled(m_list->currentIndex() > 0);
    m_next->setEnabled(m_list->currentIndex() + 1 < m_list->count());
    m_view->setLesson(m_lessons.at(m_list->currentIndex()));
}

void LearnPage::compute() {
    m_outdated = m_computing->isRunning();
    if (m_outdated)
        return;
    m_computing->start(
        {},
        [lesson = m_view->lesson()](const JobContext& job) {
            return runLesson(lesson, job.progress);
        },
        [this](Observation observation) { m_view->setObservation(std::move(observation)); });
}

void LearnPage::edit(bool asNew) {
    Lesson lesson = m_view->lesson();
    if (!editWords(this, lesson))
        return;
    attempt([&] {
        if (asNew)
            lesson.name = unusedName();
        saveLesson(lesson, ownLessonFile(lesson.name));
        reload(lesson.name);
        notice()->setMessage(Notice::Kind::Success,
                             tr("Saved as %1.").arg(ownLessonFile(lesson.name)));
    });
}

void LearnPage::saveKey(const QString& path) {
    if (path.isEmpty())
        return;
    attempt([&] {
        const QString html = answerKeyHtml(m_lessons);
        writeFile(path,
                  path.endsWith(".pdf", Qt::CaseInsensitive) ? htmlToPdf(html) : html.toUtf8());
        notice()->setMessage(Notice::Kind::Success, tr("Saved as %1.").arg(path));
    });
}

void LearnPage::saveForClass(bool withAnswer) {
    const QString path =
        askWhereToSave(this, tr("Save the lesson"), lessonExtension, m_view->lesson().name);
    if (path.isEmpty())
        return;
    attempt([&] {
        Lesson lesson = m_view->lesson();
        if (!withAnswer)
            lesson.answer.clear();
        saveLesson(lesson, path);
        notice()->setMessage(Notice::Kind::Success,
                             tr("Saved as %1. Everyone who opens it sees this plot.").arg(path));
    });
}

void LearnPage::removeOwn() {
    const QString name = m_view->lesson().name;
    if (!confirm(this, tr("Remove your version of this lesson?"),
                 tr("A built-in lesson goes back to its own words."), tr("Remove")))
        return;
    attempt([&] {
        if (!QFile::remove(ownLessonFile(name)))
            throw failure(tr("Cannot remove %1.").arg(ownLessonFile(name)),
                          tr("Check its permissions."));
        reload(name);
    });
}

} // namespace understudy
