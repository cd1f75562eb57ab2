<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-twinfill">
    <comment>Twinfill project</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.twinfill"/>
  </mime-type>
</mime-info>
