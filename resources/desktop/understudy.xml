<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-understudy-project">
    <comment>Understudy project</comment>
    <icon name="understudy"/>
    <glob pattern="*.usproject"/>
    <magic><match type="string" offset="0" value="understudy-project/"/></magic>
  </mime-type>
  <mime-type type="application/x-understudy-model">
    <comment>Understudy model</comment>
    <icon name="understudy"/>
    <glob pattern="*.usmodel"/>
    <magic><match type="string" offset="0" value="understudy-model/"/></magic>
  </mime-type>
  <mime-type type="application/x-understudy-lesson">
    <comment>Understudy lesson</comment>
    <icon name="understudy"/>
    <glob pattern="*.uslesson"/>
    <sub-class-of type="application/json"/>
  </mime-type>
  <mime-type type="application/x-understudy-study">
    <comment>Understudy study</comment>
    <icon name="understudy"/>
    <glob pattern="*.usstudy"/>
    <magic><match type="string" offset="0" value="understudy-invitation/"/></magic>
  </mime-type>
</mime-info>
