<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-clscope-project">
    <comment>clscope project</comment>
    <sub-class-of type="text/plain"/>
    <icon name="clscope"/>
    <glob pattern="*.clscope"/>
  </mime-type>
</mime-info>
