// Adds a button to Orthanc Explorer's study page. All text goes through textContent, so none of it is read as HTML.
$(function () {
  function add(parent, tag, text) {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text || '';
    return element;
  }

  function showRisks(place, answer) {
    const table = add(place, 'table');
    table.style.cssText = 'width: 100%; text-align: left';
    const addRow = (tag, cells) => {
      const row = add(table, 'tr');
      cells.forEach((cell) => add(row, tag, cell));
    };
    addRow('th', ['ROI', 'Risk', 'Label', 'Flags']);
    for (const roi of answer.rois) {
      const risk = roi.risk === null ? 'no risk given' : (100 * roi.risk).toFixed(2) + ' %';
      addRow('td', [roi.name, risk, roi.label, roi.flags.join(', ')]);
    }
    const report = answer.report.new ? 'A new report was stored.' : 'The study already has this report.';
    const model = `Model: ${answer.model.name} (${answer.model.fingerprint.slice(0, 16)})`;
    [...answer.notes, report, model, answer.model.intended_use, answer.caution]
      .filter(Boolean)
      .forEach((line) => add(place, 'p', line));
  }

  async function score(study, place) {
    place.replaceChildren();
    add(place, 'p', 'Scoring...');
    try {
      const headers = typeof authorizationTokens === 'undefined' ? {} : authorizationTokens;
      const response = await fetch(`../studies/${encodeURIComponent(study)}/roirisk`, { method: 'POST', headers });
      const answer = await response.json().catch(() => ({ message: `Orthanc answered ${response.status}` }));
      place.replaceChildren();
      if (answer.rois) return showRisks(place, answer);
      add(place, 'p', `Not scored: ${answer.message || answer.Message}`);
      add(place, 'p', answer.detail);
    } catch (error) {
      place.replaceChildren();
      add(place, 'p', `Not scored: ${error.message}`);
    }
  }

  // Explorer reuses the page, and tells of no change when the address goes from one study to another. So the panel
  // follows the heading that names the patient. Each heading gets a new one, where no late answer can land.
  function renew() {
    const study = currentUuid;
    $('#roirisk').remove();
    if (currentPage !== 'study') return;
    const button = $('<a id="roirisk-score" href="#" data-icon="star" data-theme="e">').text('Score ROIs');
    const place = $('<div id="roirisk-answer" aria-live="polite">');
    $('<div id="roirisk">').insertAfter($('#study-info')).append(button, place);
    button.button().click(function () {
      score(study, place[0]);
      return false;
    });
  }
  new MutationObserver(renew).observe($('#study-info')[0], { childList: true });
  renew();
});
