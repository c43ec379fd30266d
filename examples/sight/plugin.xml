<plugin id="roirisk::module::panel" library="true">
    <requirement id="sight::module::ui::qt" />
    <extension implements="sight::service::extension::Factory">
        <type>sight::ui::base::IEditor</type>
        <service>roirisk::viewer::SPanel</service>
        <desc>Gives each lesion of a study its risk.</desc>
    </extension>
</plugin>
